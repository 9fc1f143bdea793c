//! The gate, as a library and as `curbi check` and `curbi lint`.

mod asking;
mod binding;
#[cfg(feature = "cli")]
mod commands;
mod explanations;
#[cfg(feature = "cli")]
mod init;
mod lints;
#[cfg(feature = "policy-file")]
mod policy_files;
mod questions;
mod shop;
#[cfg(feature = "cli")]
mod stream;
#[path = "../support/mod.rs"]
mod support;
mod verdicts;
