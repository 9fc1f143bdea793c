//! The receipt log, through the library and through real processes.

#![cfg(all(feature = "cli", unix))]

mod checkpoints;
mod crashes;
mod format;
mod library;
mod reading;
mod resolving;
mod rotation;
mod streams;
mod support;
mod tampering;
