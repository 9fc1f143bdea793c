//! The five core functions, through the public interface.

mod bodies;
mod ownership;
mod parser;
mod policies;
mod routing;
mod storage;
#[path = "../support/mod.rs"]
mod support;
mod traffic;
#[cfg(feature = "conformance")]
mod vectors;
