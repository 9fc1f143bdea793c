//! What a log adds to a ruling: its entry, and what earlier entries say against it.

use std::fmt;

use smol_str::SmolStr;

use super::HoldReason;
#[cfg(feature = "log")]
use super::Next;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Logged {
    pub(crate) entry: u64,
    pub(crate) objections: Objections,
}

/// Each of these leaves the action to a person. `Display` has a clause for each, after a semicolon.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Objections {
    /// The latest entry under which the same thing was permitted.
    pub(crate) earlier_permit: Option<u64>,
    /// The latest under which a person rejected it.
    pub(crate) earlier_rejection: Option<u64>,
    /// The first guard whose calibration is withdrawn. It is looked for only in a permit.
    pub(crate) withdrawn: Option<SmolStr>,
}

impl Objections {
    /// A person is asked, since an earlier permit may never have been carried out.
    #[cfg(feature = "log")]
    pub(crate) fn applied_to(&self, next: Next) -> Next {
        if next == Next::Proceed && *self != Self::default() { Next::AskPerson } else { next }
    }

    pub(super) fn reasons(&self) -> impl Iterator<Item = HoldReason> + use<> {
        let reasons = [
            self.earlier_permit.map(|_| HoldReason::Repeat),
            self.earlier_rejection.map(|_| HoldReason::Rejected),
            self.withdrawn.as_ref().map(|_| HoldReason::Withdrawn),
        ];
        reasons.into_iter().flatten()
    }
}

impl fmt::Display for Objections {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(entry) = self.earlier_permit {
            write!(f, "; already permitted in entry {entry}")?;
        }
        if let Some(entry) = self.earlier_rejection {
            write!(f, "; rejected by a person in entry {entry}")?;
        }
        if let Some(question) = &self.withdrawn {
            write!(f, "; the calibration of {question} has been withdrawn")?;
        }
        Ok(())
    }
}
