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
mod fields;
mod json;
mod options;
pub(crate) mod parallel;
pub(crate) mod report;
mod row;
mod source;
mod table;
mod time;
pub(crate) mod wording;

use std::path::PathBuf;

use compact_str::{CompactString, format_compact};
use foldhash::{HashMap, HashMapExt};

pub(crate) use self::cell::{Cell, plain, respelled};
pub use self::columns::{Column, InvalidColumn};
pub use self::error::Error;
use self::error::Result;
pub(crate) use self::fields::Number;
pub(crate) use self::fields::{Entries, Flag, Name};
pub(crate) use self::json::{elements, json_fault, json_lines, parse};
pub(crate) use self::options::Options;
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
        id_of: impl Fn(&mut T) -> &mut CompactString,
    ) -> Result<()> {
        if self.items.is_empty() {
            return Err(Error::invalid(&self.path, format!("has no {noun}s; add at least one")));
        }
        let mut seen = HashMap::with_capacity(self.items.len());
        for (index, (item, &line)) in self.items.iter_mut().zip(&self.lines).enumerate() {
            let id = id_of(item);
            if id.is_empty() {
                *id = format_compact!("{noun}-{}", index + 1);
            }
            let id: &CompactString = id;
            if let Some(first) = seen.insert(id, line) {
                let fault = format!("duplicate id {id:?}, first used on line {first}");
                return Err(Error::at_line(&self.path, line, fault));
            }
        }
        Ok(())
    }
}

/// A row's `id` as [`Rows::identify`] takes it: empty only if it is absent.
pub(crate) fn row_id(id: Option<Name<'_>>) -> Result<CompactString, String> {
    match id {
        Some(id) if id.is_empty() => Err("id: must not be empty".into()),
        id => Ok(id.as_deref().unwrap_or_default().into()),
    }
}
