//! `curbi calibrate`, and the pages.
#![cfg(feature = "cli")]

mod advice;
mod command;
mod data;
mod guarantee;
mod method;
mod models;
mod pages;
mod reference;
mod support;
mod whole_loop;
mod write;
