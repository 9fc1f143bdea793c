//! Values compared and written without JavaScript's habits: no number is rounded, no member moved.

use foldhash::HashMap;
use serde::{Serialize, Serializer, ser};

use super::document::Kind;
use super::{Decimal, Each, Json, Object, Value, Wanted, Writer};

impl Value<'_> {
    /// Whether both mean the same: numbers by their exact decimal value, and objects in any order
    /// of members. A number never equals a string.
    #[inline]
    pub(crate) fn equals(self, other: Value<'_>) -> bool {
        match (self.kind(), other.kind()) {
            (Kind::Plain | Kind::Unescaped, Kind::Plain | Kind::Unescaped) => {
                self.bytes() == other.bytes()
            }
            (Kind::Number, Kind::Number) if self.bytes() == other.bytes() => true,
            _ => self.equals_in_depth(other),
        }
    }

    fn equals_in_depth(self, other: Value<'_>) -> bool {
        match (self.kind(), other.kind()) {
            (Kind::Deferred, _) => other.equals(self),
            (_, Kind::Deferred) => {
                other.open(&Wanted::Everything, |other| other.equals(self)) == Some(true)
            }
            (Kind::Number, Kind::Number) => {
                self.as_decimal().is_some_and(|number| Some(number) == other.as_decimal())
            }
            (Kind::Array, Kind::Array) => {
                (self.as_array().zip(other.as_array())).is_some_and(|(a, b)| {
                    a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| a.equals(b))
                })
            }
            (Kind::Object, Kind::Object) => {
                self.as_object().zip(other.as_object()).is_some_and(|(a, b)| {
                    let others = Lookup::new(b);
                    let is_same = |(key, value)| others.get(key).is_some_and(|it| it.equals(value));
                    a.len() == b.len() && a.iter().all(is_same)
                })
            }
            (Kind::Null | Kind::True | Kind::False, kind) => self.kind() == kind,
            _ => false,
        }
    }
}

/// Finds many members of one object, in linear time in all.
pub(crate) enum Lookup<'d> {
    Few(Object<'d>),
    Many(HashMap<&'d str, Value<'d>>),
}

impl<'d> Lookup<'d> {
    /// Up to this many members, a search is quicker than a table.
    const FEW: usize = 16;

    #[inline]
    pub(crate) fn new(object: Object<'d>) -> Self {
        if object.len() <= Self::FEW {
            Self::Few(object)
        } else {
            Self::Many(object.iter().collect())
        }
    }

    #[inline]
    pub(crate) fn get(&self, key: &str) -> Option<Value<'d>> {
        match self {
            Self::Few(object) => object.get(key),
            Self::Many(members) => members.get(key).copied(),
        }
    }
}

/// A value that is written the same as all that it [`equals`](Value::equals), in canonical form.
#[derive(Clone, Copy)]
pub(crate) struct Exact<'d>(pub(crate) Value<'d>);

impl Json for Exact<'_> {
    fn write(&self, out: &mut Writer) {
        let Self(value) = *self;
        match value.kind() {
            Kind::Number => match value.as_decimal() {
                Some(decimal) => decimal.write(out),
                None => out.raw(value.bytes()),
            },
            Kind::Array => Each(value.items().map(Exact)).write(out),
            Kind::Object => out.object(value.members().map(|(key, member)| (key, Exact(member)))),
            _ => value.write(out),
        }
    }
}

/// A value with its numbers and the order of its members as they were written.
#[derive(Clone, Copy)]
pub(crate) struct AsWritten<'d>(pub(crate) Value<'d>);

impl Json for AsWritten<'_> {
    fn write(&self, out: &mut Writer) {
        let Self(value) = *self;
        match value.kind() {
            Kind::Number => out.raw(value.bytes()),
            Kind::Array => Each(value.items().map(AsWritten)).write(out),
            Kind::Object => {
                out.listed_object(value.members().map(|(key, member)| (key, AsWritten(member))));
            }
            _ => value.write(out),
        }
    }
}

/// Fails rather than round a number.
impl Serialize for AsWritten<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(value) = *self;
        match (value.kind(), value.as_number_text()) {
            (Kind::Array, _) => serializer.collect_seq(value.items().map(AsWritten)),
            (Kind::Object, _) => serializer
                .collect_map(value.members().map(|(key, member)| (key, AsWritten(member)))),
            (_, Some(text)) => match (text.parse::<u64>(), text.parse::<i64>(), value.as_f64()) {
                (Ok(whole), ..) => serializer.serialize_u64(whole),
                (_, Ok(whole), _) => serializer.serialize_i64(whole),
                (.., Some(near))
                    if near.is_finite() && Decimal::new(&near.to_text()) == value.as_decimal() =>
                {
                    serializer.serialize_f64(near)
                }
                _ => Err(ser::Error::custom("a number has more digits than serde can carry")),
            },
            _ => value.serialize(serializer),
        }
    }
}
