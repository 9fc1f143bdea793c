//! A host's value as JSON text, with the meaning that `serde_json` gives it.
//!
//! `serde_json` cannot say that it wrote NaN as null, which would leave an amount unchecked, nor that
//! its text is in canonical form already, which spares a body a second writing.

use std::fmt::Error;
use std::ops::Range;

use serde::ser::{self, Serialize, Serializer};

use super::{MAX_BYTES, MAX_DEPTH, number, order, string};

/// How `serde_json` names the structs whose one field is JSON text: `RawValue`, and its exact `Number`.
const RAW: &str = "$serde_json::private::";

/// Whole numbers up to this are written as JavaScript would write them.
const EXACT: u128 = 1 << 53;

pub(crate) struct Serialized {
    /// Writing stops as soon as it passes a limit or fails, and leaves a text that the parser
    /// refuses for that very reason.
    pub(crate) text: Vec<u8>,
    /// `false` is always safe.
    pub(crate) is_canonical: bool,
    /// Whether it had neither NaN nor an infinity.
    pub(crate) is_finite: bool,
    depth: usize,
}

/// The JSON text of any value.
pub(crate) fn text_of<T: Serialize + ?Sized>(value: &T) -> Vec<u8> {
    Serialized::new(value).text
}

impl Serialized {
    pub(crate) fn new<T: Serialize + ?Sized>(value: &T) -> Self {
        let mut out =
            Self { text: Vec::with_capacity(1000), is_canonical: true, is_finite: true, depth: 0 };
        if value.serialize(&mut out).is_err() {
            out.text.push(0);
        }
        out
    }

    #[inline]
    fn make_room(&mut self, bytes: usize) -> Result<(), Error> {
        if self.text.len() + bytes > MAX_BYTES {
            self.text.resize(MAX_BYTES, 0);
            return Err(Error);
        }
        Ok(())
    }

    #[inline]
    fn raw(&mut self, json: &[u8]) -> Result<(), Error> {
        self.text.extend_from_slice(json);
        self.make_room(0)
    }

    #[inline]
    fn open(&mut self, bracket: &[u8], closing: &'static [u8]) -> Result<Container<'_>, Error> {
        self.depth += 1;
        self.raw(bracket)?;
        (self.depth <= MAX_DEPTH)
            .then_some(Container { out: self, closing, last_key: None })
            .ok_or(Error)
    }

    /// Opens the object in which an enum's variant holds its value.
    fn variant(&mut self, name: &str) -> Result<&mut Self, Error> {
        self.open(b"{", b"")?.key(name)?;
        Ok(self)
    }
}

macro_rules! integers {
    ($($method:ident($type:ty)),+) => {
        $(#[inline]
        fn $method(self, whole: $type) -> Result<(), Error> {
            self.is_canonical &= u128::from(whole.abs_diff(0)) <= EXACT;
            self.raw(itoa::Buffer::new().format(whole).as_bytes())
        })+
    };
}

impl<'s> Serializer for &'s mut Serialized {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Container<'s>;
    type SerializeTuple = Container<'s>;
    type SerializeTupleStruct = Container<'s>;
    type SerializeTupleVariant = Container<'s>;
    type SerializeMap = Container<'s>;
    type SerializeStruct = Container<'s>;
    type SerializeStructVariant = Container<'s>;

    integers! { serialize_i8(i8), serialize_i16(i16), serialize_i32(i32), serialize_i64(i64), serialize_i128(i128) }
    integers! { serialize_u8(u8), serialize_u16(u16), serialize_u32(u32), serialize_u64(u64), serialize_u128(u128) }

    fn serialize_bool(self, flag: bool) -> Result<(), Error> {
        self.raw(if flag { b"true" } else { b"false" })
    }

    /// `0.1_f32` means 0.1, and not the `f64` that it widens to.
    fn serialize_f32(self, number: f32) -> Result<(), Error> {
        self.serialize_f64(ryu_js::Buffer::new().format(number).parse().map_err(|_| Error)?)
    }

    #[inline]
    fn serialize_f64(self, number: f64) -> Result<(), Error> {
        self.is_finite &= number.is_finite();
        number::write(&mut self.text, number);
        Ok(())
    }

    fn serialize_char(self, letter: char) -> Result<(), Error> {
        self.serialize_str(letter.encode_utf8(&mut [0; 4]))
    }

    #[inline]
    fn serialize_str(self, text: &str) -> Result<(), Error> {
        self.make_room(text.len())?;
        string::write(&mut self.text, text.as_bytes());
        Ok(())
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Result<(), Error> {
        self.collect_seq(bytes)
    }

    fn serialize_none(self) -> Result<(), Error> {
        self.serialize_unit()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Error> {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Result<(), Error> {
        self.raw(b"null")
    }

    fn serialize_unit_struct(self, _: &str) -> Result<(), Error> {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, name: &str) -> Result<(), Error> {
        self.serialize_str(name)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &str,
        value: &T,
    ) -> Result<(), Error> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        name: &str,
        value: &T,
    ) -> Result<(), Error> {
        self.collect_map([(name, value)])
    }

    #[inline]
    fn serialize_seq(self, _: Option<usize>) -> Result<Container<'s>, Error> {
        self.open(b"[", b"]")
    }

    fn serialize_tuple(self, _: usize) -> Result<Container<'s>, Error> {
        self.open(b"[", b"]")
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Container<'s>, Error> {
        self.open(b"[", b"]")
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        _: u32,
        name: &str,
        _: usize,
    ) -> Result<Container<'s>, Error> {
        self.variant(name)?.open(b"[", b"]}")
    }

    #[inline]
    fn serialize_map(self, _: Option<usize>) -> Result<Container<'s>, Error> {
        self.open(b"{", b"}")
    }

    #[inline]
    fn serialize_struct(self, name: &str, _: usize) -> Result<Container<'s>, Error> {
        if name.starts_with(RAW) {
            self.is_canonical = false;
            return Ok(Container { out: self, closing: b"", last_key: None });
        }
        self.open(b"{", b"}")
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        name: &str,
        _: usize,
    ) -> Result<Container<'s>, Error> {
        self.variant(name)?.open(b"{", b"}}")
    }
}

/// An array or an object that is open. A comma follows each entry, until it closes.
pub(crate) struct Container<'s> {
    out: &'s mut Serialized,
    /// None for JSON text that is passed through.
    closing: &'static [u8],
    last_key: Option<Range<usize>>,
}

impl Container<'_> {
    #[inline]
    fn key(&mut self, key: &(impl Serialize + ?Sized)) -> Result<(), Error> {
        let start = self.out.text.len();
        key.serialize(&mut *self.out)?;
        let text = &mut self.out.text;
        match text.get(start) {
            Some(b'"') => {}
            Some(b'-' | b'0'..=b'9' | b't' | b'f') => {
                text.insert(start, b'"');
                text.push(b'"');
            }
            _ => return Err(Error),
        }
        let inside = start + 1..text.len() - 1;
        let last = self.last_key.replace(inside.clone()).and_then(|last| text.get(last));
        // An escape sorts otherwise than what it stands for.
        self.out.is_canonical = self.out.is_canonical
            && text.get(inside).is_some_and(|key| {
                key.iter().all(|&byte| byte != b'\\')
                    && last.is_none_or(|last| order::compare(last, key).is_lt())
            });
        text.push(b':');
        Ok(())
    }

    #[inline]
    fn value(&mut self, value: &(impl Serialize + ?Sized)) -> Result<(), Error> {
        value.serialize(&mut *self.out)?;
        self.out.raw(b",")
    }

    #[inline]
    fn member(&mut self, key: &str, value: &(impl Serialize + ?Sized)) -> Result<(), Error> {
        if self.closing.is_empty() {
            let json = serde_json::to_value(value).map_err(|_| Error)?;
            return self.out.raw(json.as_str().ok_or(Error)?.as_bytes());
        }
        self.key(key)?;
        self.value(value)
    }

    #[inline]
    fn close(self) -> Result<(), Error> {
        self.out.depth -= self.closing.len();
        self.out.text.pop_if(|last| *last == b',');
        self.out.raw(self.closing)
    }
}

/// Serde's traits for containers, each method by the one of ours that does its work.
macro_rules! containers {
    ($($name:ident { $($method:ident($($key:ident)?) => $ours:ident)+ })+) => {
        $(impl ser::$name for Container<'_> {
            type Ok = ();
            type Error = Error;

            $(#[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, $($key: &'static str,)? value: &T) -> Result<(), Error> {
                self.$ours($($key,)? value)
            })+

            #[inline]
            fn end(self) -> Result<(), Error> {
                self.close()
            }
        })+
    };
}

containers! {
    SerializeSeq { serialize_element() => value }
    SerializeTuple { serialize_element() => value }
    SerializeTupleStruct { serialize_field() => value }
    SerializeTupleVariant { serialize_field() => value }
    SerializeMap { serialize_key() => key serialize_value() => value }
    SerializeStruct { serialize_field(key) => member }
    SerializeStructVariant { serialize_field(key) => member }
}
