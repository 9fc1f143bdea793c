//! The receipt log, through the library and through real processes.

#![cfg(all(feature = "cli", unix))]

mod checkpoints;
mod crashes;
mod format;
mod index;
mod labels;
mod library;
mod measuring;
mod once;
mod postgres;
mod reading;
mod resolving;
mod reviews;
mod rotation;
mod streams;
mod support;
mod tampering;
