//! Benchmarks of the `log` module.

fn main() {}
