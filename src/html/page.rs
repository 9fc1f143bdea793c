//! The frame that every page shares.

use std::fmt;
use std::path::Path;

use askama::Template;

use super::plot::Figure;
use super::table::Grid;
use crate::data::output;
use crate::eval::render::table::Table;
use crate::eval::{Error, Status};
use crate::text::Printable;

/// A page. `Display` gives its HTML.
#[derive(Debug)]
#[must_use]
pub struct Page {
    pub(super) title: String,
    pub(super) status: Status,
    /// The status in a word.
    pub(super) badge: &'static str,
    pub(super) verdict: String,
    pub(super) notes: Vec<String>,
    /// The few numbers that matter most, each with its name, where they are known.
    pub(super) facts: Vec<(&'static str, Option<String>)>,
    pub(super) figures: Vec<Figure>,
    pub(super) tables: Vec<Table>,
    /// What the page was made from.
    pub(super) sources: Vec<(&'static str, String)>,
}

#[derive(Template)]
#[template(path = "page.html", config = "src/html/askama.toml")]
struct Html<'p> {
    page: &'p Page,
}

impl Page {
    /// Writes the page to `path`, whole or not at all, creating its folders.
    ///
    /// # Errors
    ///
    /// If the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        Ok(output::replace(path.as_ref(), |out| write!(out, "{self}"))?)
    }
}

impl fmt::Display for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Html { page: self }.fmt(f)
    }
}
