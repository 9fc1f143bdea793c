//! One operation's entry in a policy's `gate` section.

use smol_str::SmolStr;

use crate::json::{
    Decimal, Each, Json, Listed, Pointer, ReadError, Stored, Value, Verbatim, Writer, Written,
    members,
};
use crate::word::words;

pub(super) const DEFAULT_MAX_AGE_SECONDS: f64 = 300.0;
pub(super) const UNCHECKED: &str = "unchecked";

#[derive(Debug, Clone)]
pub(crate) struct GateEntry {
    pub(crate) operation: SmolStr,
    pub(crate) requires: Vec<SmolStr>,
    pub(crate) includes: Vec<SmolStr>,
    pub(super) subject_at: SubjectAt,
    pub(super) at_most: Vec<Limit>,
    pub(super) disclose: Vec<SmolStr>,
    pub(super) max_age_seconds: f64,
    pub(crate) once_per: OncePer,
}

/// Where a request holds the subject.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum SubjectAt {
    /// Where the included entries say.
    Inherited,
    Unchecked,
    /// At one of these places.
    OneOf(Vec<Pointer>),
}

/// An argument's greatest value.
#[derive(Debug, Clone)]
pub(super) struct Limit {
    pub(super) argument: SmolStr,
    pub(super) most: Decimal,
    /// `most` as the policy spells it.
    pub(super) text: SmolStr,
}

words! {
    /// What a log permits only once.
    pub(crate) enum OncePer {
        Action = "action",
        Subject = "subject",
        Answer = "answer",
    }
}

impl GateEntry {
    /// An entry with no guard yet, and the defaults.
    pub(crate) fn new(operation: &str) -> Self {
        Self {
            operation: operation.into(),
            requires: Vec::new(),
            includes: Vec::new(),
            subject_at: SubjectAt::Inherited,
            at_most: Vec::new(),
            disclose: Vec::new(),
            max_age_seconds: DEFAULT_MAX_AGE_SECONDS,
            once_per: OncePer::Action,
        }
    }

    /// Reads back what it wrote.
    #[cfg_attr(not(feature = "log"), expect(dead_code, reason = "only a log stores entries"))]
    pub(super) fn from_stored(stored: Stored<'_>) -> Result<Self, ReadError> {
        Ok(Self {
            operation: stored.required("operation", Value::parsed)?,
            requires: stored.required("requires", Value::as_strings)?,
            includes: stored.required("includes", Value::as_strings)?,
            subject_at: stored
                .nullable("subject_at", SubjectAt::read)?
                .unwrap_or(SubjectAt::Inherited),
            at_most: stored.required("at_most", Limit::read_all)?,
            disclose: stored.required("disclose", Value::as_strings)?,
            max_age_seconds: stored.required("max_answer_age_seconds", Value::as_f64)?,
            once_per: stored.required("once_per", Value::parsed)?,
        })
    }
}

impl SubjectAt {
    pub(super) fn read(given: Value<'_>) -> Option<Self> {
        let texts = match given.as_str() {
            Some(UNCHECKED) => return Some(Self::Unchecked),
            Some(one) => vec![one],
            None => given.as_strings().filter(|list| !list.is_empty())?,
        };
        texts.into_iter().map(Pointer::parse).collect::<Option<_>>().map(Self::OneOf)
    }
}

impl Limit {
    /// An object from names to numbers, of which none is negative.
    pub(super) fn read_all(given: Value<'_>) -> Option<Vec<Self>> {
        let limit = |(argument, most): (&str, Value<'_>)| {
            let text = most.as_number_text()?.into();
            Some(Self {
                argument: argument.into(),
                most: most.as_decimal().filter(|it| !it.is_negative())?,
                text,
            })
        };
        given.as_object()?.iter().map(limit).collect()
    }
}

/// Every member, with its default filled in.
impl Json for GateEntry {
    fn write(&self, out: &mut Writer) {
        let subject_at = Written(|out| match &self.subject_at {
            SubjectAt::Inherited => out.raw(b"null"),
            SubjectAt::Unchecked => UNCHECKED.write(out),
            SubjectAt::OneOf(places) => Each(places.iter().map(Pointer::to_string)).write(out),
        });
        let limits =
            self.at_most.iter().map(|limit| (limit.argument.as_str(), Verbatim(&limit.text)));
        members!(out, {
            "operation": self.operation,
            "requires": Each(&self.requires),
            "includes": Each(&self.includes),
            "subject_at": subject_at,
            "at_most": Listed(limits.clone()),
            "disclose": Each(&self.disclose),
            "max_answer_age_seconds": self.max_age_seconds,
            "once_per": self.once_per,
        });
    }
}
