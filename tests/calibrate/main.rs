//! `curbi calibrate`, and the pages.
#![cfg(feature = "cli")]

mod advice;
mod certificate;
mod command;
#[path = "../support/mod.rs"]
mod core;
mod data;
mod evidence;
mod files;
mod guarantee;
mod method;
mod models;
mod pages;
mod reference;
mod support;
mod whole_loop;
mod write;
