//! A secret name in text, and what its surroundings say about it.

use super::names::{Secrecy, is_in_name};
use super::window_before;
use super::words::Words;

/// What may close a name: `"NAME":`, `user[NAME]=`, `**NAME**:`, `NAME?:`.
pub(super) const CLOSERS: [char; 9] = ['"', '\'', '`', '\\', ']', ')', '}', '*', '?'];

/// How far from its name a value is looked for, which keeps the search linear.
pub(super) const REACH: usize = 200;

/// Words that introduce a name whose value is in a field of its own: `name: TOKEN`, `value: …`.
#[rustfmt::skip]
pub(super) const NAME_FIELDS: &[&str] = &[
    "attribute", "element", "field", "header", "id", "key", "label", "name", "parameter", "path",
    "placeholder", "prompt", "question", "selector", "target", "type",
];

/// A secret name, and the text on each side of it.
#[derive(Clone, Copy)]
pub(super) struct Mention<'a> {
    pub(super) before: &'a str,
    pub(super) name: &'a str,
    pub(super) after: &'a str,
    pub(super) secrecy: Secrecy,
}

impl Mention<'_> {
    /// The name's column, if only bullets, quotes and the like stand before it on its line.
    pub(super) fn indent(self) -> Option<usize> {
        let before = self
            .before
            .trim_end_matches([' ', '\t', '-', '+', '*', '#', '>', '<', '|', '•', '`', '"', '\'']);
        (before.is_empty() || before.ends_with(['\n', '\r']))
            .then(|| self.before.len() - before.len())
    }

    /// Whether the name has a line to itself.
    pub(super) fn is_heading(self) -> bool {
        self.indent().is_some() && self.after.trim_start_matches(CLOSERS).starts_with(['\r', '\n'])
    }

    /// Whether the name is that of a command's option, or of a parameter in a URL.
    pub(super) fn is_parameter(self) -> bool {
        self.before.ends_with(['?', '&'])
            || self.before.ends_with("&amp;")
            || self.name.starts_with("--")
            || (self.name.starts_with('-') && self.indent().is_none())
    }

    /// Whether the name is itself the value of a field such as `name`.
    pub(super) fn is_field_value(self) -> bool {
        let before = window_before(self.before, 80).trim_end_matches(|c| c == '/' || is_in_name(c));
        let field = before.trim_end_matches([' ', ':', '=', '"', '\'', '\\']);
        let gap = &before[field.len()..];
        let field = &field[field.trim_end_matches(is_in_name).len()..];
        (gap.contains([':', '=', '"']) || field.starts_with('-') || field == "variable")
            && (field == "variable" || Words::of(field).has_from_end(0, NAME_FIELDS))
    }
}
