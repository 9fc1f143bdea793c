//! Benchmarks of the `eval` module.

fn main() {}
