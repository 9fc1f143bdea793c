//! Files of rows: JSON lines, a JSON array or a spreadsheet's CSV, read into any type of row.
//!
//! Each reader takes a function from one row to a value or a fault, and adds the file and line.

#![allow(
    clippy::indexing_slicing,
    clippy::string_slice,
    reason = "columns and offsets are indices, checked on the way in"
)]

mod error;
mod fields;
mod json;
pub(crate) mod parallel;
mod source;
mod table;
pub(crate) mod wording;

use std::path::PathBuf;

use compact_str::{CompactString, format_compact};
use foldhash::{HashMap, HashMapExt};

pub use self::error::Error;
use self::error::Result;
pub(crate) use self::fields::{Entries, Flag, Name, Number, present};
pub(crate) use self::json::{elements, json_array, json_fault, json_lines, json_rows, parse};
pub use self::source::Source;
pub(crate) use self::source::Text;
pub(crate) use self::table::{Header, respelled, table};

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
