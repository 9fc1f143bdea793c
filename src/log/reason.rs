//! Why a verdict is a hold, in one word.

use std::fmt;
use std::str::FromStr;

use crate::action::Rule;
use crate::gate::Ruling;
use crate::route::Reason;

/// Why the gate holds an action: a receipt's reason, or one that no receipt shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum HoldReason {
    /// A guard's answer was not good enough.
    Router(Reason),
    /// `contradicted`: a guard's answer was sure, and against the action.
    Contradicted,
    /// `unusable`: an exchange was malformed, too old or about something else.
    Unusable,
}

impl HoldReason {
    /// The word for it.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Router(reason) => reason.as_str(),
            Self::Contradicted => "contradicted",
            Self::Unusable => "unusable",
        }
    }

    /// Each reason once, given each guard's reasons and whether it contradicts the action.
    pub(super) fn all_of<'g>(guards: impl Iterator<Item = (&'g [Reason], bool)>) -> Vec<Self> {
        let mut all = Vec::new();
        for (reasons, is_contradicted) in guards {
            all.extend(reasons.iter().copied().map(Self::Router));
            all.extend(is_contradicted.then_some(Self::Contradicted));
        }
        all.sort_unstable();
        all.dedup();
        all
    }

    pub(super) fn of_ruling(ruling: &Ruling) -> Vec<Self> {
        Self::all_of(ruling.guards().iter().map(|guard| {
            let mut findings = guard.findings().iter();
            (guard.routing().reasons(), findings.any(|found| found.rule() == Rule::Contradicted))
        }))
    }
}

/// A word that is no [`HoldReason`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{0}, contradicted, unusable")]
pub struct UnknownReason(crate::word::UnknownWord);

impl FromStr for HoldReason {
    type Err = UnknownReason;

    fn from_str(word: &str) -> Result<Self, UnknownReason> {
        let own = [Self::Contradicted, Self::Unusable].into_iter().find(|own| own.as_str() == word);
        own.map_or_else(|| word.parse().map(Self::Router).map_err(UnknownReason), Ok)
    }
}

impl fmt::Display for HoldReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
