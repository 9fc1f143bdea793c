//! Redaction, and the Flow resolver against a mock on loopback.
#![cfg(feature = "cli")]

mod faults;
mod holds;
mod mock;
mod outcome;
mod redact_command;
mod redaction;
mod replies;
mod requests;
mod soft;
