//! Cursors over a [`Document`]'s nodes.

use smallvec::SmallVec;

use super::document::{Kind, Node};
use super::{Document, Wanted, in_member_order, number};

impl Document<'_> {
    #[inline(always)]
    pub(crate) fn root(&self) -> Value<'_> {
        let (node, inside) = self.nodes.split_first().unwrap_or((&Node::SKIPPED, &[]));
        Value { document: self, node, inside }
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
    #[inline(always)]
    pub(super) fn kind(self) -> Kind {
        self.node.kind
    }

    /// A number as it was written, or a string's UTF-8.
    #[inline(always)]
    pub(super) fn bytes(self) -> &'d [u8] {
        self.document.bytes(*self.node)
    }

    #[inline(always)]
    pub(crate) fn is_null(self) -> bool {
        self.kind() == Kind::Null
    }

    #[inline(always)]
    pub(crate) fn as_bool(self) -> Option<bool> {
        matches!(self.kind(), Kind::True | Kind::False).then(|| self.kind() == Kind::True)
    }

    /// A number as it was written.
    #[inline(always)]
    pub(crate) fn as_number_text(self) -> Option<&'d str> {
        (self.kind() == Kind::Number).then(|| self.document.str(*self.node))
    }

    /// A number, correctly rounded. One too large is infinite.
    #[inline(always)]
    pub(crate) fn as_f64(self) -> Option<f64> {
        (self.kind() == Kind::Number).then(|| number::value(self.bytes()))
    }

    /// A number from 0 to 1.
    #[inline(always)]
    pub(crate) fn as_probability(self) -> Option<f64> {
        self.as_f64().filter(|number| (0.0..=1.0).contains(number))
    }

    /// A whole number under `limit`, however it was written: `2`, `2.0`, `-0`.
    #[inline(always)]
    pub(crate) fn as_index(self, limit: usize) -> Option<usize> {
        self.as_f64().and_then(number::whole).filter(|&index| index < limit)
    }

    #[inline(always)]
    pub(crate) fn is_string(self) -> bool {
        matches!(self.kind(), Kind::Plain | Kind::Unescaped)
    }

    /// A string's UTF-8, which is quicker to get than its `str` and enough to compare.
    #[inline(always)]
    pub(crate) fn as_utf8(self) -> Option<&'d [u8]> {
        self.is_string().then(|| self.bytes())
    }

    #[inline(always)]
    pub(crate) fn as_str(self) -> Option<&'d str> {
        self.is_string().then(|| self.document.str(*self.node))
    }

    #[inline(always)]
    pub(crate) fn as_array(self) -> Option<Array<'d>> {
        (self.kind() == Kind::Array).then(|| Array(self.contents()))
    }

    #[inline(always)]
    pub(crate) fn as_object(self) -> Option<Object<'d>> {
        (self.kind() == Kind::Object).then(|| Object(self.contents()))
    }

    /// An array's items. Anything else has none.
    pub(crate) fn items(self) -> impl Iterator<Item = Self> + Clone {
        self.as_array().into_iter().flat_map(Array::iter)
    }

    /// An object's members, as they were written. Anything else has none.
    pub(crate) fn members(self) -> impl Iterator<Item = (&'d str, Self)> + Clone {
        self.as_object().into_iter().flat_map(Object::iter)
    }

    /// An array's items, or the values of an object's members.
    pub(crate) fn children(self) -> impl Iterator<Item = Self> {
        self.items().chain(self.members().map(|(_, value)| value))
    }

    /// The strings of an array that holds nothing else.
    pub(crate) fn as_strings<S: From<&'d str>>(self) -> Option<Vec<S>> {
        self.as_array()?.iter().map(|item| item.as_str().map(S::from)).collect()
    }

    /// The unchecked text of an array or object that was [`Wanted::Embedded`].
    pub(crate) fn embedded(self) -> Option<&'d [u8]> {
        (self.kind() == Kind::Embedded).then(|| self.bytes())
    }

    /// Calls `read` with the value, of which what is `wanted` is first built if it was
    /// [`Wanted::Deferred`].
    #[inline]
    pub(crate) fn open<T>(self, wanted: &Wanted, read: impl FnOnce(Value<'_>) -> T) -> Option<T> {
        if self.kind() != Kind::Deferred {
            return Some(read(self));
        }
        let wanted = if self.bytes().starts_with(b"\"") { &Wanted::Everything } else { wanted };
        Some(read(Document::parse_part(self.bytes(), wanted, usize::MAX).ok()?.root()))
    }

    /// Whether it is an object whose text is just `json`, which is one too. `false` is always safe.
    #[inline]
    pub(crate) fn is_written_as(self, json: &str) -> bool {
        // An object's node has no offset, but its first key stands just after its brace and a quote.
        let key = self
            .inside
            .first()
            .filter(|key| self.kind() == Kind::Object && key.kind == Kind::Plain);
        let rest = key.and_then(|key| {
            self.document.text.as_bytes().get((key.start as usize).checked_sub(2)?..)
        });
        rest.is_some_and(|rest| rest.starts_with(json.as_bytes()))
    }

    /// A member of an object, or an item of an array by its index.
    #[inline]
    pub(crate) fn child(self, token: &str) -> Option<Self> {
        match self.as_array() {
            Some(items) => items.iter().nth(super::array_index(token)? as usize),
            None => self.get(token),
        }
    }

    /// A member of an object.
    #[inline(always)]
    pub(crate) fn get(self, key: &str) -> Option<Self> {
        self.as_object()?.get(key)
    }

    #[inline(always)]
    fn contents(self) -> Items<'d> {
        Items { document: self.document, nodes: self.inside, count: self.node.start as usize }
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Array<'d>(Items<'d>);

impl<'d> Array<'d> {
    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        self.0.count
    }

    #[inline(always)]
    pub(crate) fn iter(self) -> Items<'d> {
        self.0
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Object<'d>(Items<'d>);

impl<'d> Object<'d> {
    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        self.0.count
    }

    /// Takes time in proportion to the number of members.
    #[inline(always)]
    pub(crate) fn get(self, key: &str) -> Option<Value<'d>> {
        let mut members = self.0;
        loop {
            let (name, value) = members.take_member()?;
            if name.len as usize == key.len() && key.as_bytes() == members.document.bytes(name) {
                return Some(value);
            }
        }
    }

    /// Like [`iter`](Self::iter), with the keys as [UTF-8](Value::as_utf8).
    #[inline(always)]
    pub(crate) fn iter_utf8(self) -> impl Iterator<Item = (&'d [u8], Value<'d>)> {
        let mut members = self.0;
        std::iter::from_fn(move || {
            members.take_member().map(|(name, value)| (members.document.bytes(name), value))
        })
    }

    /// The members as they were written.
    #[inline(always)]
    pub(crate) fn iter(self) -> Members<'d> {
        Members(self.0)
    }

    /// The members as JavaScript lists them: see [`in_member_order`].
    pub(crate) fn in_order(self) -> SmallVec<[(&'d str, Value<'d>); 8]> {
        let mut members: SmallVec<[_; 8]> = self.iter().collect();
        in_member_order(&mut members, |(key, _)| key);
        members
    }

    /// The first key in member order that is none of `known`.
    #[inline(always)]
    pub(crate) fn unknown_key(self, known: &[&str]) -> Option<&'d str> {
        let unknown = self.iter().map(|(key, _)| key).filter(|key| !known.contains(key));
        unknown.min_by_key(|key| super::order::rank(key))
    }
}

/// What is left of a container's contents.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Items<'d> {
    document: &'d Document<'d>,
    nodes: &'d [Node],
    count: usize,
}

impl<'d> Items<'d> {
    #[inline(always)]
    fn take_value(&mut self) -> Option<Value<'d>> {
        let node = self.nodes.split_off_first()?;
        let inside = self.nodes.split_off(..node.nodes_inside() as usize)?;
        Some(Value { document: self.document, node, inside })
    }

    #[inline(always)]
    fn take_member(&mut self) -> Option<(Node, Value<'d>)> {
        Some((*self.nodes.split_off_first()?, self.take_value()?))
    }
}

#[expect(clippy::copy_iterator, reason = "arrays and objects are cursors, and hold one")]
impl<'d> Iterator for Items<'d> {
    type Item = Value<'d>;

    #[inline(always)]
    fn next(&mut self) -> Option<Value<'d>> {
        self.count = self.count.checked_sub(1)?;
        self.take_value()
    }

    #[inline(always)]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.count, Some(self.count))
    }
}

/// What is left of an object's members.
#[derive(Debug, Clone)]
pub(crate) struct Members<'d>(Items<'d>);

impl<'d> Iterator for Members<'d> {
    type Item = (&'d str, Value<'d>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let key = *self.0.nodes.split_off_first()?;
        Some((self.0.document.str(key), self.0.next()?))
    }

    #[inline(always)]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}
