//! Writing JSON: the text form, which is `JSON.stringify`'s, and the canonical form.

use smallvec::SmallVec;
use smol_str::SmolStr;

use super::document::Kind;
use super::trailing::TrailingHash;
use super::{Digest, Document, Object, Utf16Order, Value, in_member_order, number, string};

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
        // Only whole strings and ASCII are ever written.
        String::from_utf8(self.to_form(Form::Text)).unwrap_or_default()
    }

    #[inline]
    fn canonical_digest(&self) -> Digest {
        let bytes = Vec::with_capacity(self.size_hint());
        let mut out = Writer { bytes, form: Form::Canonical, hash: TrailingHash::new() };
        self.write(&mut out);
        out.hash.finish(&out.bytes)
    }
}

#[derive(Debug)]
pub(crate) struct Writer {
    bytes: Vec<u8>,
    form: Form,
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

    #[inline(always)]
    pub(crate) fn raw(&mut self, json: &[u8]) {
        self.bytes.extend_from_slice(json);
    }

    /// Writes a string that needs no escape.
    #[inline(always)]
    fn quoted(&mut self, plain: &[u8]) {
        self.raw(b"\"");
        self.raw(plain);
        self.raw(b"\"");
    }

    /// Ends an entry of a list.
    #[inline(always)]
    fn comma(&mut self) {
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

    /// Writes the object that [`members!`] describes.
    #[inline(always)]
    pub(crate) fn fixed_object(
        &mut self,
        sorted: &[usize],
        write_member: impl Fn(usize, &mut Self),
    ) {
        self.raw(b"{");
        for (listed, &sorted) in sorted.iter().enumerate() {
            write_member(if self.form == Form::Text { listed } else { sorted }, self);
        }
        self.close(b'}');
    }

    /// `key` has its quotes and colon.
    #[inline(always)]
    pub(crate) fn fixed_member(&mut self, key: &str, value: &impl Json) {
        if !value.is_absent() {
            self.raw(key.as_bytes());
            value.write(self);
            self.comma();
        }
    }
}

/// Writes an object from one list of members, in the listed order or sorted, as the form needs.
macro_rules! members {
    ($out:expr, { $($key:literal: $value:expr),+ $(,)? }) => {
        $out.fixed_object(const { &$crate::json::sorted_positions([$($key),+]) }, |position, out| {
            let mut positions = 0..;
            $(if positions.next() == Some(position) {
                return out.fixed_member(concat!("\"", $key, "\":"), &$value);
            })+
        })
    };
}
pub(crate) use members;

/// The positions of `keys` in canonical order. They are ASCII, whose bytes sort as UTF-16 would.
#[expect(clippy::indexing_slicing, reason = "evaluated while compiling")]
pub(crate) const fn sorted_positions<const N: usize>(keys: [&str; N]) -> [usize; N] {
    const fn precedes(a: &[u8], b: &[u8]) -> bool {
        match (a, b) {
            ([x, a @ ..], [y, b @ ..]) => *x < *y || (*x == *y && precedes(a, b)),
            (_, longer) => !longer.is_empty(),
        }
    }
    let mut sorted = [0; N];
    let mut next = 0;
    while next < N {
        let mut slot = next;
        while slot > 0 && precedes(keys[next].as_bytes(), keys[sorted[slot - 1]].as_bytes()) {
            sorted[slot] = sorted[slot - 1];
            slot -= 1;
        }
        sorted[slot] = next;
        next += 1;
    }
    sorted
}

/// A string, as bytes that are known to be UTF-8.
pub(crate) struct Utf8<'a>(pub(crate) &'a [u8]);

impl Json for Utf8<'_> {
    #[inline(always)]
    fn write(&self, out: &mut Writer) {
        string::write(&mut out.bytes, self.0);
    }
}

/// A string in the source code that needs no escape.
pub(crate) struct Literal(pub(crate) &'static str);

impl Json for Literal {
    #[inline(always)]
    fn write(&self, out: &mut Writer) {
        out.quoted(self.0.as_bytes());
    }
}

/// A member that is left out, not null, when there is no value.
pub(crate) struct IfSome<T>(pub(crate) Option<T>);

impl<T: Json> Json for IfSome<T> {
    #[inline]
    fn write(&self, out: &mut Writer) {
        self.0.write(out);
    }

    fn is_absent(&self) -> bool {
        self.0.is_none()
    }
}

/// An array of an iterator's items.
pub(crate) struct Each<I>(pub(crate) I);

impl<I: IntoIterator<Item: Json> + Clone> Json for Each<I> {
    #[inline]
    fn write(&self, out: &mut Writer) {
        out.raw(b"[");
        for item in self.0.clone() {
            item.write(out);
            out.comma();
        }
        out.close(b']');
    }
}

/// A value that is in text form already.
pub(crate) struct Verbatim<'a>(pub(crate) &'a str);

impl Json for Verbatim<'_> {
    fn write(&self, out: &mut Writer) {
        if out.form == Form::Canonical
            && let Ok(parsed) = Document::parse_stored(self.0.as_bytes())
        {
            parsed.root().write(out);
        } else {
            out.raw(self.0.as_bytes());
        }
    }
}

impl Json for Value<'_> {
    fn write(&self, out: &mut Writer) {
        match self.kind() {
            Kind::Null | Kind::Skipped => out.raw(b"null"),
            Kind::True | Kind::False | Kind::Embedded => out.raw(self.bytes()),
            Kind::Number if number::is_in_text_form(self.bytes()) => out.raw(self.bytes()),
            Kind::Number => self.as_f64().write(out),
            Kind::Plain => out.quoted(self.bytes()),
            Kind::Unescaped => string::write(&mut out.bytes, self.bytes()),
            Kind::Array => self.as_array().map(|items| Each(items.iter())).write(out),
            Kind::Object => self.as_object().write(out),
        }
    }
}

impl Json for Object<'_> {
    fn write(&self, out: &mut Writer) {
        out.object(self.iter());
    }
}

impl Json for str {
    fn write(&self, out: &mut Writer) {
        string::write(&mut out.bytes, self.as_bytes());
    }
}

impl Json for String {
    fn write(&self, out: &mut Writer) {
        self.as_str().write(out);
    }
}

impl Json for SmolStr {
    fn write(&self, out: &mut Writer) {
        self.as_str().write(out);
    }
}

impl Json for f64 {
    #[inline]
    fn write(&self, out: &mut Writer) {
        number::write(&mut out.bytes, *self);
    }
}

impl Json for bool {
    #[inline]
    fn write(&self, out: &mut Writer) {
        if *self { out.raw(b"true") } else { out.raw(b"false") }
    }
}

impl<T: Json> Json for Option<T> {
    #[inline]
    fn write(&self, out: &mut Writer) {
        match self {
            Some(value) => value.write(out),
            None => out.raw(b"null"),
        }
    }
}

impl<T: Json + ?Sized> Json for &T {
    #[inline]
    fn write(&self, out: &mut Writer) {
        (**self).write(out);
    }

    #[inline]
    fn is_absent(&self) -> bool {
        (**self).is_absent()
    }
}

impl Json for Document<'_> {
    fn write(&self, out: &mut Writer) {
        self.root().write(out);
    }

    fn size_hint(&self) -> usize {
        self.text.len()
    }
}
