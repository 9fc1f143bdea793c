//! `curbi eval`, and the library under it.

#![cfg(feature = "cli")]

#[cfg(unix)]
mod command;
mod contract;
mod datasets;
mod diff;
mod formats;
mod http;
mod library;
mod policy;
mod production;
mod properties;
mod recordings;
mod reports;
#[cfg(unix)]
mod resume;
mod server;
mod support;
mod traffic;
mod vendors;
mod wrong_files;
