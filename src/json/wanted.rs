//! Which parts of a text the parser builds. It checks the rest, and keeps nothing of it.

use super::{Pointer, array_index};
use crate::text::same;

#[derive(Debug, Clone)]
pub(crate) enum Wanted {
    Nothing,
    Everything,
    /// These members of an object.
    Members(Vec<(String, Wanted)>),
    /// Each item of an array.
    Items(Box<Wanted>),
    /// A document inside this one. An array or object is only delimited, for
    /// [`Value::embedded`](super::Value::embedded), so that its faults and its depth are its own.
    Embedded,
}

impl Wanted {
    pub(crate) fn members<'a>(members: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self::Members(members.into_iter().map(|(key, part)| (key.to_owned(), part)).collect())
    }

    pub(crate) fn items(each: Self) -> Self {
        Self::Items(Box::new(each))
    }

    /// Also wants the value that `pointer` names.
    pub(crate) fn add(&mut self, pointer: &Pointer) {
        let mut part = self;
        for token in pointer.tokens() {
            if let Self::Nothing = part {
                *part = Self::Members(Vec::new());
            }
            let Self::Members(members) = part else { break };
            if members.iter().all(|(key, _)| key != token) {
                members.push((token.clone(), Self::Nothing));
            }
            let Some((_, inner)) = members.iter_mut().find(|(key, _)| key == token) else { return };
            part = inner;
        }
        *part = Self::Everything;
    }

    #[inline(always)]
    pub(super) fn is_something(&self) -> bool {
        !matches!(self, Self::Nothing)
    }

    /// Whether a string here is read. A long one that stands where an object was hoped for is not.
    #[inline(always)]
    pub(super) fn includes_text(&self) -> bool {
        matches!(self, Self::Everything | Self::Embedded)
    }

    #[inline(always)]
    pub(super) fn member<'k>(&self, key: impl FnOnce() -> &'k [u8]) -> &Self {
        match self {
            Self::Members(members) => {
                let key = key();
                let named = members.iter().find(|(name, _)| same(name, key));
                named.map_or(&Self::Nothing, |(_, part)| part)
            }
            Self::Items(_) => &Self::Nothing,
            whole => whole,
        }
    }

    #[inline(always)]
    pub(super) fn item(&self) -> &Self {
        match self {
            Self::Items(each) => each,
            // An index means nothing unless the items before it are kept too.
            Self::Members(members) if members.iter().any(|(key, _)| array_index(key).is_some()) => {
                &Self::Everything
            }
            Self::Members(_) => &Self::Nothing,
            whole => whole,
        }
    }
}
