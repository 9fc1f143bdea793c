//! Redaction, and the Flow resolver against a mock on loopback.
#![cfg(feature = "cli")]

mod redact_command;
mod redaction;
