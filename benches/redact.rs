//! Benchmarks of the `redact` module.

fn main() {}
