//! Benchmarks of the `calibrate` module.

fn main() {}
