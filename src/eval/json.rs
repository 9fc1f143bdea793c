//! Documents as JSON, written as they are walked: no tree is built, however many cases there are.

use std::io::{self, BufWriter, Write};

use serde::{Serialize, Serializer};
use serde_json::ser::Formatter;

/// A value that serializes as an object with these members, in this order.
macro_rules! object {
    ($($(#[$meta:meta])* $member:ident: $value:expr),+ $(,)?) => {{
        #[allow(non_camel_case_types, reason = "each type parameter is named after its member")]
        mod shape {
            #[derive(Clone, serde::Serialize)]
            pub(super) struct Object<$($member),+> {
                $($(#[$meta])* pub(super) $member: $member),+
            }
        }
        shape::Object { $($member: $value),+ }
    }};
}
pub(crate) use object;

/// Serializes as an array of what it iterates over.
pub(crate) struct Each<I>(pub(crate) I);

impl<I: IntoIterator<Item: Serialize> + Clone> Serialize for Each<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}

/// Serializes as an object of the keys and values that it iterates over.
pub(crate) struct Members<I>(pub(crate) I);

impl<K: Serialize, V: Serialize, I: IntoIterator<Item = (K, V)> + Clone> Serialize for Members<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.clone())
    }
}

/// The JSON of one of our own values. All have string keys and so serialize; if one did not, its
/// text would be no JSON, and whoever reads it would say so.
pub(crate) fn text(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_else(|error| error.to_string())
}

pub(crate) fn write(document: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    // A buffer of a known type turns a virtual call for every token into a copy.
    let mut out = BufWriter::with_capacity(1 << 17, out);
    document
        .serialize(&mut serde_json::Serializer::with_formatter(&mut out, RowsOnLines::default()))?;
    out.write_all(b"\n")?;
    out.flush()
}

/// Indents objects, but keeps each item of an array on one line: a case to a line suits `grep` and
/// `diff`, and halves the file.
#[derive(Default)]
struct RowsOnLines {
    /// How many open containers are laid out over several lines.
    indent: usize,
    /// Whether the innermost of those is an array.
    in_array: bool,
    /// How many containers are open within one item of that array.
    inline: usize,
    has_value: bool,
}

impl RowsOnLines {
    #[inline]
    fn open(&mut self, out: &mut (impl Write + ?Sized), bracket: u8) -> io::Result<()> {
        if self.in_array {
            self.inline += 1;
        } else {
            (self.indent, self.in_array, self.has_value) =
                (self.indent + 1, bracket == b'[', false);
        }
        out.write_all(&[bracket])
    }

    #[inline]
    fn close(&mut self, out: &mut (impl Write + ?Sized), bracket: u8) -> io::Result<()> {
        if self.inline > 0 {
            self.inline -= 1;
        } else {
            (self.indent, self.in_array) = (self.indent - 1, false);
            if std::mem::replace(&mut self.has_value, true) {
                self.new_line(out)?;
            }
        }
        out.write_all(&[bracket])
    }

    #[inline]
    fn item(&mut self, out: &mut (impl Write + ?Sized), is_first: bool) -> io::Result<()> {
        if self.inline > 0 {
            return if is_first { Ok(()) } else { out.write_all(b", ") };
        }
        self.has_value = true;
        out.write_all(if is_first { b"" } else { b"," })?;
        self.new_line(out)
    }

    fn new_line(&self, out: &mut (impl Write + ?Sized)) -> io::Result<()> {
        out.write_all(b"\n")?;
        (0..self.indent).try_for_each(|_| out.write_all(b"  "))
    }
}

impl Formatter for RowsOnLines {
    fn begin_array<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, b'[')
    }

    fn end_array<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, b']')
    }

    fn begin_array_value<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.item(out, first)
    }

    fn begin_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, b'{')
    }

    fn end_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, b'}')
    }

    fn begin_object_key<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.item(out, first)
    }

    fn begin_object_value<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(b": ")
    }
}
