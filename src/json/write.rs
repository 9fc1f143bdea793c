//! Writing JSON: the text form, which is `JSON.stringify`'s, and the canonical form.

use smallvec::SmallVec;

use super::trailing::{Opening, TrailingHash};
use super::{Digest, Utf8, Utf16Order, in_member_order};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    /// No white space, and members in JavaScript's order.
    Text,
    /// The text form with every object's keys sorted. Digests cover this one.
    Canonical,
}

/// Something that can be written in either form.
pub(crate) trait Json {
    fn write(&self, out: &mut Writer);

    /// Whether an object leaves out a member with this value.
    #[inline]
    fn is_absent(&self) -> bool {
        false
    }

    /// About how many bytes the text has.
    #[inline]
    fn size_hint(&self) -> usize {
        1000
    }

    #[inline]
    fn to_form(&self, form: Form) -> Vec<u8> {
        let mut out = Writer::new(Vec::with_capacity(self.size_hint()), form);
        self.write(&mut out);
        out.bytes
    }

    fn to_text(&self) -> String {
        Writer::new(self.to_form(Form::Text), Form::Text).into_text()
    }

    #[inline]
    fn canonical_digest(&self) -> Digest {
        let bytes = Vec::with_capacity(self.size_hint());
        let mut out = Writer { bytes, form: Form::Canonical, hash: TrailingHash::new() };
        self.write(&mut out);
        out.hash.finish(&out.bytes)
    }

    /// The same digest, sooner if the canonical form starts with `opening`.
    #[inline]
    fn canonical_digest_after(&self, opening: &Opening) -> Digest {
        let bytes = Vec::with_capacity(self.size_hint());
        let mut out = Writer { bytes, form: Form::Canonical, hash: TrailingHash::after(opening) };
        self.write(&mut out);
        if out.bytes.starts_with(&opening.text) {
            out.hash.finish(&out.bytes)
        } else {
            Digest::of_bytes(&out.bytes)
        }
    }
}

#[derive(Debug)]
pub(crate) struct Writer {
    pub(super) bytes: Vec<u8>,
    pub(super) form: Form,
    hash: TrailingHash,
}

impl Writer {
    /// A writer that appends to `bytes`.
    #[inline]
    pub(crate) fn new(bytes: Vec<u8>, form: Form) -> Self {
        Self { bytes, form, hash: TrailingHash::idle() }
    }

    pub(crate) fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    pub(crate) fn into_text(self) -> String {
        // Only whole strings and ASCII are ever written, so nothing is replaced.
        String::from_utf8(self.bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into())
    }

    #[inline(always)]
    pub(crate) fn raw(&mut self, json: &[u8]) {
        self.bytes.extend_from_slice(json);
    }

    /// Writes a string that needs no escape.
    #[inline(always)]
    pub(super) fn quoted(&mut self, plain: &[u8]) {
        self.raw(b"\"");
        self.raw(plain);
        self.raw(b"\"");
    }

    /// Ends an entry of a list.
    #[inline(always)]
    pub(super) fn comma(&mut self) {
        self.hash.follow_writer(&self.bytes);
        self.raw(b",");
    }

    /// Ends a list whose every entry is followed by a comma.
    #[inline]
    pub(super) fn close(&mut self, bracket: u8) {
        match self.bytes.last_mut() {
            Some(comma @ b',') => *comma = bracket,
            _ => self.bytes.push(bracket),
        }
    }

    /// Writes an object whose keys are known only now, and are all different.
    pub(crate) fn object<'k, V: Json>(&mut self, members: impl IntoIterator<Item = (&'k str, V)>) {
        let mut members: SmallVec<[_; 8]> = members.into_iter().collect();
        if self.form == Form::Text {
            in_member_order(&mut members, |(key, _)| key);
        }
        self.ordered_object(
            &members,
            |(key, _)| key.as_bytes(),
            |(_, value), out| value.write(out),
        );
    }

    /// Writes an object in just this order, for a reader to whom the order matters.
    pub(crate) fn listed_object<'k, V: Json>(
        &mut self,
        members: impl IntoIterator<Item = (&'k str, V)>,
    ) {
        self.raw(b"{");
        for (key, value) in members {
            key.write(self);
            self.raw(b":");
            value.write(self);
            self.comma();
        }
        self.close(b'}');
    }

    /// Writes an object whose `members` are in member order already.
    #[inline]
    pub(crate) fn ordered_object<'k, T>(
        &mut self,
        members: &[T],
        key: impl Fn(&T) -> &'k [u8],
        write_value: impl Fn(&T, &mut Self),
    ) {
        self.raw(b"{");
        let mut order = Utf16Order::default();
        if self.form == Form::Canonical {
            order.sort(members, &key);
        }
        let mut sorted = order.positions();
        for listed in members {
            let member = sorted.next().and_then(|position| members.get(position)).unwrap_or(listed);
            Utf8(key(member)).write(self);
            self.raw(b":");
            write_value(member, self);
            self.comma();
        }
        self.close(b'}');
    }
}
