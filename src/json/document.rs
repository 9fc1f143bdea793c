//! A parsed text: one flat list of nodes that point into it, and cursors over that list.

use smallvec::SmallVec;

use super::parse::Parser;
use super::{Digest, JsonError, MAX_BYTES, Wanted, in_member_order, number};

#[derive(Debug)]
pub(crate) struct Document<'t> {
    pub(super) text: &'t str,
    /// The strings that had escapes, decoded, one after another.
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

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Null,
    True,
    False,
    Number,
    /// A string without escapes, in the text.
    Plain,
    /// A string with escapes, in [`Document::unescaped`].
    Unescaped,
    /// A string that nobody wanted.
    Skipped,
    /// See [`Wanted::Embedded`].
    Embedded,
    Array,
    Object,
}

impl Node {
    #[inline]
    #[expect(clippy::cast_possible_truncation, reason = "the parser refuses texts of 4 GiB")]
    pub(super) fn new(kind: Kind, start: usize, len: usize) -> Self {
        Self { kind, start: start as u32, len: len as u32 }
    }

    #[inline]
    fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }

    /// A scalar's bytes, from whichever of the two places holds them.
    #[inline]
    pub(super) fn bytes<'a>(self, text: &'a [u8], unescaped: &'a [u8]) -> &'a [u8] {
        let source = if self.kind == Kind::Unescaped { unescaped } else { text };
        source.get(self.range()).unwrap_or_default()
    }
}

impl<'t> Document<'t> {
    /// Parses all of `bytes`.
    pub(crate) fn parse(bytes: &'t [u8]) -> Result<Self, JsonError> {
        Self::parse_part(bytes, &Wanted::Everything, MAX_BYTES)
    }

    /// Parses a text that this crate wrote, which may be longer than the body it came from.
    pub(crate) fn parse_stored(bytes: &'t [u8]) -> Result<Self, JsonError> {
        Self::parse_part(bytes, &Wanted::Everything, usize::MAX)
    }

    /// Checks all of `bytes`, of which there may be `limit`, and builds what is `wanted`.
    pub(crate) fn parse_part(
        bytes: &'t [u8],
        wanted: &Wanted,
        limit: usize,
    ) -> Result<Self, JsonError> {
        Parser::new(bytes, limit, None)?.document(wanted)
    }

    /// Parses and digests `bytes` in one pass.
    pub(crate) fn parse_and_digest(
        bytes: &'t [u8],
        wanted: &Wanted,
    ) -> Result<(Self, Digest), JsonError> {
        let mut hasher = sha2::Sha256::default();
        let document = Parser::new(bytes, MAX_BYTES, Some(&mut hasher))?.document(wanted)?;
        Ok((document, Digest::finish(hasher)))
    }

    #[inline]
    pub(crate) fn root(&self) -> Value<'_> {
        const NULL: Node = Node { kind: Kind::Null, start: 0, len: 0 };
        let (node, inside) = self.nodes.split_first().unwrap_or((&NULL, &[]));
        Value { document: self, node, inside }
    }

    #[inline]
    fn bytes(&self, node: Node) -> &[u8] {
        node.bytes(self.text.as_bytes(), &self.unescaped)
    }

    #[inline]
    fn str(&self, node: Node) -> &str {
        if node.kind == Kind::Unescaped {
            simdutf8::basic::from_utf8(self.bytes(node)).unwrap_or_default()
        } else {
            self.text.get(node.range()).unwrap_or_default()
        }
    }
}

/// A value in a [`Document`].
#[derive(Debug, Clone, Copy)]
pub(crate) struct Value<'d> {
    document: &'d Document<'d>,
    node: &'d Node,
    inside: &'d [Node],
}

impl<'d> Value<'d> {
    #[inline]
    pub(super) fn kind(self) -> Kind {
        self.node.kind
    }

    /// A number as it was written, or a string's UTF-8.
    #[inline]
    pub(super) fn bytes(self) -> &'d [u8] {
        self.document.bytes(*self.node)
    }

    #[inline]
    pub(crate) fn is_null(self) -> bool {
        self.kind() == Kind::Null
    }

    #[inline]
    pub(crate) fn as_bool(self) -> Option<bool> {
        matches!(self.kind(), Kind::True | Kind::False).then(|| self.kind() == Kind::True)
    }

    /// A number as it was written.
    #[inline]
    pub(crate) fn as_number_text(self) -> Option<&'d str> {
        (self.kind() == Kind::Number).then(|| self.document.str(*self.node))
    }

    /// A number, correctly rounded. One too large is infinite.
    #[inline]
    pub(crate) fn as_f64(self) -> Option<f64> {
        self.as_number_text().map(number::value)
    }

    /// A number from 0 to 1.
    #[inline]
    pub(crate) fn as_probability(self) -> Option<f64> {
        self.as_f64().filter(|number| (0.0..=1.0).contains(number))
    }

    /// A whole number under `limit`, however it was written: `2`, `2.0`, `-0`.
    #[inline]
    pub(crate) fn as_index(self, limit: usize) -> Option<usize> {
        self.as_f64().and_then(number::whole).filter(|&index| index < limit)
    }

    #[inline]
    pub(crate) fn is_string(self) -> bool {
        matches!(self.kind(), Kind::Plain | Kind::Unescaped)
    }

    #[inline]
    pub(crate) fn as_str(self) -> Option<&'d str> {
        self.is_string().then(|| self.document.str(*self.node))
    }

    #[inline]
    pub(crate) fn as_array(self) -> Option<Array<'d>> {
        (self.kind() == Kind::Array).then(|| Array(self.contents()))
    }

    #[inline]
    pub(crate) fn as_object(self) -> Option<Object<'d>> {
        (self.kind() == Kind::Object).then(|| Object(self.contents()))
    }

    /// The strings of an array that holds nothing else.
    pub(crate) fn as_strings<S: From<&'d str>>(self) -> Option<Vec<S>> {
        self.as_array()?.iter().map(|item| item.as_str().map(S::from)).collect()
    }

    /// The unchecked text of an array or object that was [`Wanted::Embedded`].
    pub(crate) fn embedded(self) -> Option<&'d [u8]> {
        (self.kind() == Kind::Embedded).then(|| self.bytes())
    }

    /// A member of an object.
    #[inline]
    pub(crate) fn get(self, key: &str) -> Option<Self> {
        self.as_object()?.get(key)
    }

    #[inline]
    fn contents(self) -> Items<'d> {
        Items { document: self.document, nodes: self.inside, count: self.node.start as usize }
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Array<'d>(Items<'d>);

impl<'d> Array<'d> {
    #[inline]
    pub(crate) fn len(self) -> usize {
        self.0.count
    }

    #[inline]
    pub(crate) fn iter(self) -> impl Iterator<Item = Value<'d>> + Clone {
        let mut items = self.0;
        (0..items.count).map_while(move |_| items.take_value())
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Object<'d>(Items<'d>);

impl<'d> Object<'d> {
    #[inline]
    pub(crate) fn len(self) -> usize {
        self.0.count
    }

    /// Takes time in proportion to the number of members.
    #[inline]
    pub(crate) fn get(self, key: &str) -> Option<Value<'d>> {
        let mut members = self.0;
        loop {
            let (name, value) = members.take_member()?;
            if name.len as usize == key.len() && members.document.bytes(name) == key.as_bytes() {
                return Some(value);
            }
        }
    }

    /// The members as they were written.
    #[inline]
    pub(crate) fn iter(self) -> impl Iterator<Item = (&'d str, Value<'d>)> + Clone {
        let mut members = self.0;
        std::iter::from_fn(move || {
            members.take_member().map(|(name, value)| (members.document.str(name), value))
        })
    }

    /// The members as JavaScript lists them: see [`in_member_order`].
    pub(crate) fn in_order(self) -> SmallVec<[(&'d str, Value<'d>); 8]> {
        let mut members = SmallVec::<[_; 8]>::with_capacity(self.len());
        members.extend(self.iter());
        in_member_order(&mut members, |(key, _)| key);
        members
    }

    /// The first key in member order that is none of `known`.
    #[inline]
    pub(crate) fn unknown_key(self, known: &[&str]) -> Option<&'d str> {
        let unknown = self.iter().map(|(key, _)| key).filter(|key| !known.contains(key));
        unknown.min_by_key(|key| super::order::rank(key))
    }
}

/// What is left of a container's contents.
#[derive(Debug, Clone, Copy)]
struct Items<'d> {
    document: &'d Document<'d>,
    nodes: &'d [Node],
    count: usize,
}

impl<'d> Items<'d> {
    #[inline]
    fn take_value(&mut self) -> Option<Value<'d>> {
        let node = self.nodes.split_off_first()?;
        let is_container = matches!(node.kind, Kind::Array | Kind::Object);
        let inside = self.nodes.split_off(..if is_container { node.len as usize } else { 0 })?;
        Some(Value { document: self.document, node, inside })
    }

    #[inline]
    fn take_member(&mut self) -> Option<(Node, Value<'d>)> {
        Some((*self.nodes.split_off_first()?, self.take_value()?))
    }
}
