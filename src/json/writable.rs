//! How strings, numbers, lists and parsed values are written.

use smol_str::SmolStr;

use super::document::Kind;
use super::{Document, Form, Json, Value, Writer, number, string};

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

/// An object of an iterator's members, in just that order.
pub(crate) struct Listed<I>(pub(crate) I);

impl<'k, V: Json, I: IntoIterator<Item = (&'k str, V)> + Clone> Json for Listed<I> {
    fn write(&self, out: &mut Writer) {
        out.listed_object(self.0.clone());
    }
}

/// A value with no type of its own, which a function writes.
pub(crate) struct Written<F: Fn(&mut Writer)>(pub(crate) F);

impl<F: Fn(&mut Writer)> Json for Written<F> {
    fn write(&self, out: &mut Writer) {
        self.0(out);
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
            Kind::True | Kind::False | Kind::Embedded | Kind::Deferred => out.raw(self.bytes()),
            Kind::Number if number::is_in_text_form(self.bytes()) => out.raw(self.bytes()),
            Kind::Number => self.as_f64().write(out),
            Kind::Plain => out.quoted(self.bytes()),
            Kind::Unescaped => string::write(&mut out.bytes, self.bytes()),
            Kind::Array => self.as_array().map(|items| Each(items.iter())).write(out),
            Kind::Object => self.as_object().into_iter().for_each(|it| out.object(it.iter())),
        }
    }
}

impl Json for str {
    fn write(&self, out: &mut Writer) {
        string::write(&mut out.bytes, self.as_bytes());
    }

    fn size_hint(&self) -> usize {
        self.len() + self.len() / 8 + 2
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

/// A count, which is far too small to be rounded.
impl Json for u64 {
    fn write(&self, out: &mut Writer) {
        (*self as f64).write(out);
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
