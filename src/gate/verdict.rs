//! A verdict: the host's action, either permitted or held.

use std::fmt;

use time::OffsetDateTime;

use super::{Next, Resolution, Ruling, Unusable};
use crate::receipt::Receipt;

/// What [`Gate::authorize`](crate::Gate::authorize) returns. `Display` explains it.
#[derive(Debug)]
#[must_use = "act only on a permit"]
pub enum Verdict<A> {
    /// Every exchange was usable, and every guard allows the action.
    Permitted(Permit<A>),
    /// The action must wait, or must not happen.
    Held(Hold<A>),
}

/// Proof that an action was checked, which owns that action.
///
/// A function that takes a `Permit<Refund>` can pay only the order and the amount that the model was
/// asked about, and only once for each verdict. Nobody but the gate can make one:
///
/// ```compile_fail,E0451
/// # use curbi_decisions::{Permit, Ruling, SimpleAction};
/// fn forge(action: SimpleAction, ruling: Ruling) -> Permit<SimpleAction> {
///     Permit { action, ruling }
/// }
/// ```
///
/// It cannot be read from JSON:
///
/// ```compile_fail,E0277
/// let permit: curbi_decisions::Permit<String> = serde_json::from_str("{}").unwrap();
/// ```
///
/// It cannot be cloned, even if the action can:
///
/// ```compile_fail,E0599
/// # use curbi_decisions::{Permit, SimpleAction};
/// fn twice(permit: Permit<SimpleAction>) -> [Permit<SimpleAction>; 2] {
///     [permit.clone(), permit]
/// }
/// ```
///
/// And it serves no other type of action:
///
/// ```compile_fail,E0308
/// # use curbi_decisions::Permit;
/// # struct Refund;
/// # struct Reminder;
/// fn pay(permit: Permit<Refund>) {}
/// fn remind(permit: Permit<Reminder>) {
///     pay(permit)
/// }
/// ```
#[derive(Debug)]
#[must_use = "a permit does nothing until the host acts on it"]
pub struct Permit<A> {
    action: A,
    ruling: Ruling,
}

/// An action that is not permitted, and why. `Display` explains it in a sentence with the numbers.
#[derive(Debug)]
#[must_use = "a hold says what should happen next"]
pub struct Hold<A> {
    action: A,
    ruling: Ruling,
}

impl<A> Verdict<A> {
    /// Where a permit is made, but for an approval's.
    #[inline]
    pub(super) fn new(action: A, ruling: Ruling) -> Self {
        match ruling.next() {
            Next::Proceed => Self::Permitted(Permit { action, ruling }),
            _ => Self::Held(Hold { action, ruling }),
        }
    }

    /// The verdict as a log leaves it.
    #[cfg(feature = "log")]
    pub(crate) fn logged(self, logged: super::Logged) -> Self {
        let (Self::Permitted(Permit { action, mut ruling })
        | Self::Held(Hold { action, mut ruling })) = self;
        let before = ruling.next();
        ruling.record(logged);
        if ruling.next() == before {
            Self::new(action, ruling)
        } else {
            Self::new(action, ruling).traced()
        }
    }

    /// Whether it is a permit.
    pub fn is_permitted(&self) -> bool {
        matches!(self, Self::Permitted(_))
    }

    /// All that the gate found.
    pub fn ruling(&self) -> &Ruling {
        match self {
            Self::Permitted(Permit { ruling, .. }) | Self::Held(Hold { ruling, .. }) => ruling,
        }
    }
}

impl<A> Permit<A> {
    /// The permit for a hold whose approval a log has recorded.
    #[cfg(feature = "log")]
    pub(crate) fn approved(action: A, mut ruling: Ruling, approval: Resolution) -> Self {
        ruling.settle(approval);
        ruling.trace();
        Self { action, ruling }
    }

    /// The action that was checked.
    pub fn action(&self) -> &A {
        &self.action
    }

    /// The last moment at which its answers are fresh. Act before then, or ask again.
    pub fn fresh_until(&self) -> OffsetDateTime {
        self.ruling.fresh_until()
    }

    /// Spends the permit.
    pub fn into_action(self) -> A {
        self.action
    }

    /// One receipt for each guard.
    pub fn receipts(&self) -> impl ExactSizeIterator<Item = &Receipt> {
        self.ruling.receipts()
    }

    /// All that the gate found.
    pub fn ruling(&self) -> &Ruling {
        &self.ruling
    }
}

impl<A> Hold<A> {
    /// What the host should do now. It is never [`Next::Proceed`].
    pub fn next(&self) -> Next {
        self.ruling.next()
    }

    /// Its number in a log, once it has been logged. It can wait for its review under that number.
    pub fn entry(&self) -> Option<u64> {
        self.ruling.entry()
    }

    /// An exchange that could not be used, as there always is with [`Next::AskAgain`].
    pub fn error(&self) -> Option<&Unusable> {
        self.ruling.error()
    }

    /// The action that is held.
    pub fn action(&self) -> &A {
        &self.action
    }

    /// Gives the action back, to queue it or to try again.
    pub fn into_action(self) -> A {
        self.action
    }

    /// One receipt for each guard.
    pub fn receipts(&self) -> impl ExactSizeIterator<Item = &Receipt> {
        self.ruling.receipts()
    }

    /// All that the gate found.
    pub fn ruling(&self) -> &Ruling {
        &self.ruling
    }

    /// Applies a second judgment.
    #[cfg_attr(not(feature = "flow"), allow(dead_code, reason = "judges come with features"))]
    pub(crate) fn settle(mut self, resolution: Resolution) -> Verdict<A> {
        self.ruling.settle(resolution);
        Verdict::new(self.action, self.ruling).traced()
    }
}

impl<A> fmt::Display for Verdict<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.ruling().fmt(f)
    }
}

impl<A> fmt::Display for Permit<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.ruling.fmt(f)
    }
}

impl<A> fmt::Display for Hold<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.ruling.fmt(f)
    }
}
