//! Documents as JSON, written as they are walked: no tree is built, however many cases there are.

use std::io::{self, BufWriter, Write};

use serde::{Serialize, Serializer};
use serde_json::ser::Formatter;
use time::OffsetDateTime;
use time::macros::format_description;

use crate::eval::checks::Status;

/// The version of each document's format.
pub(crate) const FORMAT_VERSION: &str = "0.1";
/// The release of DecGuard whose documents these are.
const DECGUARD_VERSION: &str = "0.1.1";

/// A value that serializes as an object with these members, in this order.
macro_rules! object {
    ($($(#[$meta:meta])* $member:ident: $value:expr),+ $(,)?) => {{
        #[allow(non_camel_case_types, reason = "each type parameter is named after its member")]
        mod shape {
            #[derive(serde::Serialize)]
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

/// The clock's time, as documents have it.
pub(crate) fn now() -> String {
    let format = format_description!("[year]-[month]-[day]T[hour]:[minute]:[second]+00:00");
    OffsetDateTime::now_utc().format(format).unwrap_or_default()
}

pub(crate) fn exit_code(status: Status) -> u8 {
    u8::from(status == Status::Fail)
}

/// The members that every document starts with. `version` is the first one's name.
pub(crate) fn stamp(version: &'static str, created_at: &str, status: Status) -> impl Serialize {
    object! {
        #[serde(flatten)]
        version: Members([(version, FORMAT_VERSION)]),
        decguard_version: DECGUARD_VERSION,
        created_at: created_at,
        status: status,
        exit_code: exit_code(status),
    }
}

pub(crate) fn write_json(document: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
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
