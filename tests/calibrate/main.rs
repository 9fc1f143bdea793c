//! `curbi calibrate`, `curbi monitor`, and the pages.
#![cfg(feature = "cli")]

mod advice;
mod certificate;
mod command;
#[path = "../support/mod.rs"]
mod core;
mod data;
mod desk;
mod evidence;
mod files;
mod from_a_log;
mod guarantee;
mod method;
mod models;
mod monitor;
mod pages;
mod reference;
mod support;
mod whole_loop;
mod write;
