//! A parsed text: one flat list of nodes that point into it.

use std::borrow::Cow;

use super::parse::{Parser, not_utf8};
use super::trailing::TrailingHash;
use super::{Digest, JsonError, MAX_BYTES, MAX_DEPTH, Wanted};

#[derive(Debug, Clone)]
pub(crate) struct Document<'t> {
    pub(super) text: Cow<'t, str>,
    /// The strings that had escapes, decoded, each after its offset in the text.
    pub(super) unescaped: Vec<u8>,
    /// In text order: a container, then what it holds; a key, then its value.
    pub(super) nodes: Vec<Node>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Node {
    pub(super) kind: Kind,
    /// Where a scalar starts, or how many items or members a container has.
    pub(super) start: u32,
    /// A scalar's length in bytes, or how many nodes lie inside a container.
    pub(super) len: u32,
}

/// As wide as the other fields, since padding in a node makes each copy of it slow.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub(super) enum Kind {
    Null,
    True,
    False,
    Number,
    /// A string without escapes, in the text.
    Plain,
    /// A string with escapes, in [`Document::unescaped`].
    Unescaped,
    /// A value that nobody wanted.
    Skipped,
    /// See [`Wanted::Embedded`].
    Embedded,
    /// See [`Wanted::Deferred`].
    Deferred,
    Array,
    Object,
}

impl Node {
    pub(super) const SKIPPED: Self = Self { kind: Kind::Skipped, start: 0, len: 0 };

    #[inline(always)]
    #[expect(clippy::cast_possible_truncation, reason = "the parser refuses texts of 2 GiB")]
    pub(super) fn new(kind: Kind, start: usize, len: usize) -> Self {
        Self { kind, start: start as u32, len: len as u32 }
    }

    #[inline(always)]
    fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }

    #[inline(always)]
    pub(super) fn nodes_inside(self) -> u32 {
        if matches!(self.kind, Kind::Array | Kind::Object) { self.len } else { 0 }
    }
}

impl Document<'static> {
    /// Parses a text, and keeps it.
    #[inline]
    pub(crate) fn parse_owned(bytes: Vec<u8>, wanted: &Wanted) -> Result<Self, JsonError> {
        let Document { unescaped, nodes, .. } =
            Parser::parse(&bytes, wanted, (MAX_BYTES, MAX_DEPTH), &mut TrailingHash::idle())?;
        let text = String::from_utf8(bytes).map_err(|error| not_utf8(error.as_bytes()))?;
        Ok(Self { text: text.into(), unescaped, nodes })
    }
}

impl<'t> Document<'t> {
    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// Parses all of `bytes`.
    pub(crate) fn parse(bytes: &'t [u8]) -> Result<Self, JsonError> {
        Self::parse_part(bytes, &Wanted::Everything, MAX_BYTES)
    }

    /// Parses a text that this crate wrote, which may be longer than the body it came from.
    pub(crate) fn parse_stored(bytes: &'t [u8]) -> Result<Self, JsonError> {
        Self::parse_part(bytes, &Wanted::Everything, usize::MAX)
    }

    /// Parses a row of data, whose own `levels` do not count against the depth of what it holds.
    #[cfg(feature = "calibrate")]
    pub(crate) fn parse_row(bytes: &'t [u8], levels: usize) -> Result<Self, JsonError> {
        let limits = (usize::MAX, MAX_DEPTH + levels);
        Parser::parse(bytes, &Wanted::Everything, limits, &mut TrailingHash::idle())
    }

    /// Checks all of `bytes`, of which there may be `limit`, and builds what is `wanted`.
    pub(crate) fn parse_part(
        bytes: &'t [u8],
        wanted: &Wanted,
        limit: usize,
    ) -> Result<Self, JsonError> {
        Parser::parse(bytes, wanted, (limit, MAX_DEPTH), &mut TrailingHash::idle())
    }

    /// Parses and digests `bytes` in one pass.
    #[inline(always)]
    pub(crate) fn parse_and_digest(
        bytes: &'t [u8],
        wanted: &Wanted,
    ) -> Result<(Self, Digest), JsonError> {
        let mut hash = TrailingHash::new();
        let document = Parser::parse(bytes, wanted, (MAX_BYTES, MAX_DEPTH), &mut hash)?;
        Ok((document, hash.finish(bytes)))
    }

    /// Where the decoded text of the string that opens at `quote` will start.
    pub(super) fn begin_unescaped(&mut self, quote: usize) -> usize {
        if self.unescaped.is_empty() {
            self.unescaped.reserve((self.text.len() - quote).min(8192));
        }
        self.unescaped.extend(Node::new(Kind::Unescaped, quote, 0).start.to_le_bytes());
        self.unescaped.len()
    }

    /// The offset of a string's opening quote in the text.
    pub(super) fn offset_of_string(&self, string: Node) -> usize {
        let before = self.unescaped.get(..string.start as usize).and_then(<[u8]>::last_chunk);
        match before.filter(|_| string.kind == Kind::Unescaped) {
            Some(&offset) => u32::from_le_bytes(offset) as usize,
            None => string.start as usize - 1,
        }
    }

    pub(super) fn last_scalar(&self) -> &[u8] {
        self.nodes.last().map_or(&[], |&node| self.bytes(node))
    }

    /// A scalar's bytes, from whichever of the two places holds them.
    #[inline(always)]
    pub(super) fn bytes(&self, node: Node) -> &[u8] {
        let source =
            if node.kind == Kind::Unescaped { &self.unescaped } else { self.text.as_bytes() };
        source.get(node.range()).unwrap_or_else(nothing)
    }

    #[inline(always)]
    pub(super) fn str(&self, node: Node) -> &str {
        if node.kind == Kind::Unescaped {
            return self.unescaped_str(node);
        }
        self.text.get(node.range()).unwrap_or_else(nothing)
    }

    #[cold]
    fn unescaped_str(&self, node: Node) -> &str {
        simdutf8::basic::from_utf8(self.bytes(node)).unwrap_or_default()
    }
}

/// Stands in where a node's range cannot be wrong. As a cold call it leaves the usual path a plain
/// branch, where `unwrap_or_default` would compute both results.
#[cold]
#[inline(never)]
fn nothing<T: Default>() -> T {
    T::default()
}
