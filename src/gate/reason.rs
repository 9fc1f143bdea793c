//! Why a verdict is a hold.

use std::fmt;
use std::str::FromStr;

use smol_str::SmolStr;

use super::{Objections, Unusable};
use crate::route::Reason;
use crate::text::separated;

/// Why the gate holds an action, in one word: a receipt's reason, or one that no receipt shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum HoldReason {
    /// A guard's answer was not good enough.
    Router(Reason),
    /// `contradicted`: a guard's answer was sure, and against the action.
    Contradicted,
    /// `unusable`: an exchange was malformed, too old or about something else.
    Unusable,
    /// `cut_short`: a server did not read all of the input.
    CutShort,
    /// `over_limit`: an argument is outside `at_most`.
    OverLimit,
    /// `repeat`: a log has permitted the same thing before.
    Repeat,
    /// `rejected`: a person has rejected the same thing.
    Rejected,
    /// `withdrawn`: a guard's calibration has been withdrawn.
    Withdrawn,
}

impl HoldReason {
    const OWN: [Self; 7] = [
        Self::Contradicted,
        Self::Unusable,
        Self::CutShort,
        Self::OverLimit,
        Self::Repeat,
        Self::Rejected,
        Self::Withdrawn,
    ];

    /// The word for it.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Router(reason) => reason.as_str(),
            Self::Contradicted => "contradicted",
            Self::Unusable => "unusable",
            Self::CutShort => "cut_short",
            Self::OverLimit => "over_limit",
            Self::Repeat => "repeat",
            Self::Rejected => "rejected",
            Self::Withdrawn => "withdrawn",
        }
    }

    /// Each reason once, given each guard's reasons and whether it contradicts the action.
    pub(crate) fn all_of<'g>(
        guards: impl Iterator<Item = (&'g [Reason], bool)>,
        unusable: &[Unusable],
        is_over_limit: bool,
        objections: Option<&Objections>,
    ) -> Vec<Self> {
        let mut all = Vec::new();
        for (reasons, is_contradicted) in guards {
            all.extend(reasons.iter().copied().map(Self::Router));
            all.extend(is_contradicted.then_some(Self::Contradicted));
        }
        let cause = |it: &Unusable| if it.is_cut_short() { Self::CutShort } else { Self::Unusable };
        all.extend(unusable.iter().map(cause));
        all.extend(is_over_limit.then_some(Self::OverLimit));
        all.extend(objections.into_iter().flat_map(Objections::reasons));
        all.sort_unstable();
        all.dedup();
        all
    }
}

/// A word that is no [`HoldReason`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{}, {}", .0, separated(HoldReason::OWN, ", "))]
pub struct UnknownReason(crate::word::UnknownWord);

impl FromStr for HoldReason {
    type Err = UnknownReason;

    fn from_str(word: &str) -> Result<Self, UnknownReason> {
        let own = Self::OWN.into_iter().find(|own| own.as_str() == word);
        own.map_or_else(|| word.parse().map(Self::Router).map_err(UnknownReason), Ok)
    }
}

impl serde::Serialize for HoldReason {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl fmt::Display for HoldReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// An argument that is outside `at_most`. `Display` gives its value only if it is disclosed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OverLimit {
    argument: SmolStr,
    pub(crate) limit: SmolStr,
    value: Option<String>,
}

impl OverLimit {
    pub(crate) fn new(argument: &str, limit: &str, value: Option<&str>) -> Self {
        let value = value.map(|value| crate::text::shortened(value, 40));
        Self { argument: argument.into(), limit: limit.into(), value }
    }

    /// The argument's name.
    pub fn argument(&self) -> &str {
        &self.argument
    }
}

impl fmt::Display for OverLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { argument, limit, value } = self;
        match value {
            Some(value) if value.starts_with('-') => {
                write!(f, "{argument} is {value}, which is negative")
            }
            Some(value) => write!(f, "{argument} is {value}, limit {limit}"),
            None => write!(f, "{argument} is not from 0 to {limit}"),
        }
    }
}
