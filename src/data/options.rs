//! A question's options, found by any spelling that a file may have for them.

use compact_str::CompactString;
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::plain;

#[derive(Debug, Default)]
pub(crate) struct Options {
    names: IndexSet<CompactString, RandomState>,
    /// `None` where two options differ only in spelling.
    by_plain_spelling: HashMap<String, Option<usize>>,
    /// Whether the question has no others.
    pub(crate) are_all: bool,
}

impl Options {
    pub(crate) fn new(names: impl IntoIterator<Item: AsRef<str>>, are_all: bool) -> Self {
        let names: IndexSet<_, _> = names.into_iter().map(CompactString::new).collect();
        let mut by_plain_spelling = HashMap::default();
        for (at, name) in names.iter().enumerate() {
            by_plain_spelling
                .entry(plain(name))
                .and_modify(|found| *found = None)
                .or_insert(Some(at));
        }
        Self { names, by_plain_spelling, are_all }
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.names.iter().map(CompactString::as_str)
    }

    /// The option that `text` stands for, as [`respelled`](super::respelled) finds it.
    pub(crate) fn find(&self, text: &str) -> Option<&str> {
        self.position(text).map(|at| self.names[at].as_str())
    }

    pub(crate) fn position(&self, text: &str) -> Option<usize> {
        // Most questions have so few that comparing is quicker than hashing.
        let among_few = self.iter().take(4).position(|name| name == text);
        if among_few.is_some() || self.names.is_empty() {
            return among_few;
        }
        self.names.get_index_of(text).or_else(|| *self.by_plain_spelling.get(&plain(text))?)
    }
}
