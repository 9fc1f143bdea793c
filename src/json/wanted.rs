//! Which parts of a text the parser builds. It checks the rest, and keeps nothing of it.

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
    /// Every member or item, but only as [`Deferred`](Self::Deferred), except for these members.
    Outline(Vec<(String, Wanted)>),
    /// A value that may be needed. An array, an object or a string with escapes is checked, but is
    /// built only by [`Value::open`](super::Value::open).
    Deferred,
}

impl Wanted {
    /// One level of a value.
    pub(crate) const OUTLINE: Self = Self::Outline(Vec::new());

    pub(crate) fn outline<'a>(members: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self::Outline(members.into_iter().map(|(key, part)| (key.to_owned(), part)).collect())
    }

    pub(crate) fn members<'a>(members: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self::Members(members.into_iter().map(|(key, part)| (key.to_owned(), part)).collect())
    }

    pub(crate) fn items(each: Self) -> Self {
        Self::Items(Box::new(each))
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
        let (members, others) = match self {
            Self::Members(members) => (members, &Self::Nothing),
            Self::Outline(members) => (members, &Self::Deferred),
            Self::Items(_) => return &Self::Nothing,
            whole => return whole,
        };
        let key = key();
        members.iter().find(|(name, _)| name.as_bytes() == key).map_or(others, |(_, part)| part)
    }

    #[inline(always)]
    pub(super) fn item(&self) -> &Self {
        match self {
            Self::Items(each) => each,
            Self::Members(_) => &Self::Nothing,
            Self::Outline(_) => &Self::Deferred,
            whole => whole,
        }
    }
}
