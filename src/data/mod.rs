//! Data files as people save them: JSON lines, a JSON array, a spreadsheet's table or a report.
//!
//! Calibration and evaluation read through this one module, so a file that one takes, the other
//! takes too. Every fault names the file, the line and the cause.

#![cfg_attr(
    not(feature = "eval"),
    allow(dead_code, unused_imports, reason = "some of it serves evaluation alone")
)]
#![allow(
    clippy::indexing_slicing,
    clippy::string_slice,
    reason = "columns and offsets are indices, checked on the way in"
)]

pub(crate) mod answer;
mod cell;
mod columns;
mod error;
mod index;
mod json;
mod options;
pub(crate) mod output;
pub(crate) mod parallel;
pub(crate) mod report;
mod row;
mod source;
mod table;
mod time;
pub(crate) mod wording;

use std::path::PathBuf;

use compact_str::{CompactString, format_compact};

pub(crate) use self::cell::{Cell, Content, parse_flag, plain, respelled, text_of};
pub use self::columns::{Column, InvalidColumn};
pub use self::error::Error;
use self::error::Result;
pub(crate) use self::index::Index;
pub(crate) use self::json::{BLOCK, json_lines, parse, read_object};
pub(crate) use self::options::Options;
#[doc(hidden)]
pub use self::output::check_output;
pub(crate) use self::row::{Row, Schema, rows};
pub use self::source::Source;
pub(crate) use self::source::Text;
pub(crate) use self::time::parse_time;

/// The rows of one file.
#[derive(Debug)]
pub(crate) struct Rows<T> {
    pub(crate) path: PathBuf,
    /// `sha256:` and the digest of the file's bytes.
    pub(crate) hash: String,
    pub(crate) items: Vec<T>,
    /// The line on which each item starts.
    pub(crate) lines: Vec<usize>,
}

impl<T> Rows<T> {
    /// Gives each row whose id is empty the id `NOUN-N`, and makes sure that there are rows and
    /// that no two share an id.
    pub(crate) fn identify(
        &mut self,
        noun: &str,
        id: impl Fn(&T) -> &str,
        set_id: impl Fn(&mut T, CompactString),
    ) -> Result<()> {
        if self.items.is_empty() {
            return Err(Error::invalid(&self.path, format!("has no {noun}s; add at least one")));
        }
        for (number, item) in (1_usize..).zip(&mut self.items).filter(|(_, it)| id(it).is_empty()) {
            set_id(item, format_compact!("{noun}-{number}"));
        }
        Index::new(&self.items, &id).map(drop).map_err(|(at, earlier)| {
            let (id, first) = (id(&self.items[at]), self.lines[earlier]);
            let fault = format!("duplicate id {id:?}, first used on line {first}");
            Error::at_line(&self.path, self.lines[at], fault)
        })
    }
}
