//! What a replay found.

use std::fmt;

use crate::json::ReadError;
use crate::text::Printable;

/// How many vectors passed, and where the others differ. `Display` lists the mismatches, and ends
/// with `N passed, N failed`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[must_use]
pub struct Report {
    passed: usize,
    mismatches: Vec<Mismatch>,
}

impl Report {
    pub(super) fn add(&mut self, replayed: Result<(), Mismatch>) {
        match replayed {
            Ok(()) => self.passed += 1,
            Err(mismatch) => self.mismatches.push(mismatch),
        }
    }

    /// Adds another file's vectors to these.
    pub fn merge(&mut self, other: Self) {
        self.passed += other.passed;
        self.mismatches.extend(other.mismatches);
    }

    /// How many vectors gave exactly the expected bytes.
    pub fn passed(&self) -> usize {
        self.passed
    }

    /// The vectors that did not.
    pub fn mismatches(&self) -> &[Mismatch] {
        &self.mismatches
    }

    /// Whether there were vectors, and all passed.
    pub fn is_pass(&self) -> bool {
        self.passed > 0 && self.mismatches.is_empty()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.mismatches.iter().try_for_each(|mismatch| writeln!(f, "{mismatch}"))?;
        write!(f, "{} passed, {} failed", self.passed, self.mismatches.len())
    }
}

/// A vector that failed. `Display` gives its name and the first difference.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mismatch {
    name: String,
    message: String,
}

impl Mismatch {
    pub(super) fn new(kind: &str, name: String, Difference(what): Difference) -> Self {
        Self { message: format!("FAIL {} {}: {what}", Printable(kind), Printable(&name)), name }
    }

    /// The vector's name.
    pub fn name(&self) -> &str {
        &self.name
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// Why a vector fails, in words that are safe to print.
pub(super) struct Difference(String);

impl Difference {
    pub(super) fn between(member: &str, expected: &str, actual: &str) -> Self {
        let same = expected.bytes().zip(actual.bytes()).take_while(|(a, b)| a == b).count();
        let [expected, actual] = [expected, actual].map(|text| Printable(around(text, same)));
        let member = Printable(member);
        Self(format!("{member} differs at byte {same}\n  expected {expected}\n  actual   {actual}"))
    }
}

impl From<ReadError> for Difference {
    fn from(error: ReadError) -> Self {
        Self(format!("cannot be read: {}", Printable(error)))
    }
}

/// Enough of `text` on either side of `offset` to see the difference.
fn around(text: &str, offset: usize) -> String {
    const CONTEXT: usize = 40;
    let start = text.floor_char_boundary(offset.saturating_sub(CONTEXT));
    let end = text.ceil_char_boundary(offset + CONTEXT);
    let cut = |is_cut| if is_cut { "…" } else { "" };
    [cut(start > 0), text.get(start..end).unwrap_or_default(), cut(end < text.len())].concat()
}
