//! Choosing entries, and counting them.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use foldhash::HashSet;
use memchr::memmem::Finder;
use time::OffsetDateTime;

use super::chain::{Kind, Link};
use super::explain::explain_other;
use super::line::{instant, read_members, shown};
use super::{Entry, HoldReason, LogError, Reader, Review, entries};
use crate::gate::Next;
use crate::json::{Json, Writer, object, to_line};
use crate::route::Outcome;
use crate::text::Printable;
use crate::word::UnknownWord;

/// Something that a log records. `Display` tells it in one line that is safe to print.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Event {
    /// A verdict was given.
    Verdict(Box<Entry>),
    /// A person approved or rejected a hold.
    Review(Box<Review>),
    /// Something else, such as a draw or a withdrawal, in words.
    Other(String),
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Verdict(entry) => entry.fmt(f),
            Self::Review(review) => review.fmt(f),
            Self::Other(told) => Printable(told).fmt(f),
        }
    }
}

/// Which entries are wanted. An entry must fit every member that is set.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Filter {
    /// The whole subject.
    pub subject: Option<String>,
    /// The whole operation.
    pub operation: Option<String>,
    /// Judged at this time or later.
    pub since: Option<OffsetDateTime>,
    /// Judged before this time.
    pub until: Option<OffsetDateTime>,
    /// How it turned out.
    pub outcome: Option<OutcomeFilter>,
    /// One of [`Entry::reasons`].
    pub reason: Option<HoldReason>,
}

/// How a verdict turned out. It parses from `permitted`, `held`, or the word for a [`Next`] or an
/// [`Outcome`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum OutcomeFilter {
    /// Anything but a permit.
    Held,
    /// The host was told this.
    Next(Next),
    /// One of its guards has this outcome. `act` does not mean a permit: a sure "no" acts too.
    Guard(Outcome),
}

impl FromStr for OutcomeFilter {
    type Err = UnknownWord;

    fn from_str(word: &str) -> Result<Self, UnknownWord> {
        const WORDS: &[&str] = &[
            "permitted, held",
            "proceed, ask_again, refuse, ask_person, ask_model",
            "act, escalate, hand_off, deny",
        ];
        match word {
            "permitted" => Ok(Self::Next(Next::Proceed)),
            "held" => Ok(Self::Held),
            _ => word.parse().map(Self::Next).or_else(|_| word.parse().map(Self::Guard)),
        }
        .map_err(|_| UnknownWord(WORDS))
    }
}

impl Filter {
    /// Whether `entry` is wanted.
    pub fn matches(&self, entry: &Entry) -> bool {
        let turned_out = |outcome| match outcome {
            OutcomeFilter::Held => !entry.is_permitted(),
            OutcomeFilter::Next(next) => entry.next() == next,
            OutcomeFilter::Guard(wanted) => entry.outcomes().any(|(_, outcome)| outcome == wanted),
        };
        self.subject.as_ref().is_none_or(|subject| subject == entry.subject())
            && self.operation.as_ref().is_none_or(|operation| operation == entry.operation())
            && self.spans(entry.now())
            && self.outcome.is_none_or(turned_out)
            && self.reason.is_none_or(|reason| entry.reasons().contains(&reason))
    }

    fn matches_review(&self, review: &Review) -> bool {
        let is_permit =
            |outcome| outcome == OutcomeFilter::Next(Next::Proceed) && review.is_approval;
        self.subject.as_ref().is_none_or(|subject| *subject == review.subject)
            && self.operation.as_ref().is_none_or(|operation| *operation == review.operation)
            && self.spans(review.logged_at)
            && self.outcome.is_none_or(is_permit)
            && self.reason.is_none()
    }

    fn matches_other(&self, logged_at: OffsetDateTime) -> bool {
        matches!(self, Self { subject: None, operation: None, outcome: None, reason: None, .. })
            && self.spans(logged_at)
    }

    fn spans(&self, time: OffsetDateTime) -> bool {
        self.since.is_none_or(|since| since <= time) && self.until.is_none_or(|until| time < until)
    }

    /// A string has one spelling in a log, so a line without it need not be parsed.
    fn may_match(&self) -> impl Fn(Link, &[u8]) -> bool + use<> {
        let spellings: Vec<_> = (self.subject.iter().chain(&self.operation))
            .map(|text| Finder::new(&to_line(text)).into_owned())
            .collect();
        move |_, line| spellings.iter().all(|text| text.find(line).is_some())
    }
}

impl Reader<'_> {
    /// The verdicts that fit `filter`. The chain is checked through the other lines too.
    pub fn matching(mut self, filter: Filter) -> impl Iterator<Item = Result<Entry, LogError>> {
        let may_match = filter.may_match();
        std::iter::from_fn(move || self.next_entry(&may_match))
            .filter(move |entry| entry.as_ref().map_or(true, |entry| filter.matches(entry)))
    }

    /// The verdicts that fit `filter`, and their reviews. A review also fits by itself, as a permit
    /// if it is an approval. The other kinds of event fit only a filter that asks for no more than a time.
    pub fn events(mut self, filter: Filter) -> impl Iterator<Item = Result<Event, LogError>> {
        let (may_match, mut holds) = (filter.may_match(), HashSet::default());
        let mut read = move |link: Link, line: &[u8]| match link.kind {
            _ if !may_match(link, line) => Ok(None),
            Kind::Verdict => {
                let entry = Entry::read(line, link.after.entries)?;
                let is_wanted = filter.matches(&entry);
                if is_wanted && entry.next() == Next::AskPerson {
                    holds.insert(entry.number());
                }
                Ok(is_wanted.then(|| Event::Verdict(entry.into())))
            }
            Kind::Review => {
                let review = Review::read(line)?;
                let is_wanted = holds.remove(&review.entry) || filter.matches_review(&review);
                Ok(is_wanted.then(|| Event::Review(review.into())))
            }
            other => {
                let at = read_members(line, |stored| stored.required("logged_at", instant))?;
                let told = explain_other(other, line)?.filter(|_| filter.matches_other(at));
                Ok(told.map(|told| Event::Other(format!("{} {told}", shown(at)))))
            }
        };
        std::iter::from_fn(move || self.find_next(&mut read))
    }
}

/// How many entries there are of each kind, for the command. `Display` is a small table.
#[doc(hidden)]
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// All of them.
    pub entries: u64,
    /// Those for which Flow's judgment was sought.
    pub resolutions: u64,
    /// The holds that a person has approved. They are not among the [`permitted`](Self::permitted).
    pub approved: u64,
    /// The holds that a person has rejected.
    pub rejected: u64,
    /// By what the host was told.
    pub next: BTreeMap<Next, u64>,
    /// By operation.
    pub operations: BTreeMap<String, u64>,
    /// By [`Entry::reasons`], of which an entry may have several.
    pub reasons: BTreeMap<HoldReason, u64>,
}

impl Counts {
    /// Counts one more.
    pub fn add(&mut self, entry: &Entry) {
        self.entries += 1;
        self.resolutions += u64::from(entry.resolution().is_some());
        *self.next.entry(entry.next()).or_default() += 1;
        *self.operations.entry(entry.operation().into()).or_default() += 1;
        for reason in entry.reasons() {
            *self.reasons.entry(reason).or_default() += 1;
        }
    }

    /// Counts a review.
    pub fn add_review(&mut self, review: &Review) {
        *if review.is_approval { &mut self.approved } else { &mut self.rejected } += 1;
    }

    /// How many were permitted.
    pub fn permitted(&self) -> u64 {
        self.next.get(&Next::Proceed).copied().unwrap_or_default()
    }

    /// `{"entries", "permitted", "held", "resolutions", "approved", "rejected", "next", "operations", "reasons"}`.
    pub fn to_json(&self) -> String {
        let [next, operations, reasons] = self.tables();
        to_line(&object! {
            "entries": self.entries,
            "permitted": self.permitted(),
            "held": self.entries - self.permitted(),
            "resolutions": self.resolutions,
            "approved": self.approved,
            "rejected": self.rejected,
            "next": next,
            "operations": operations,
            "reasons": reasons,
        })
    }

    fn tables(&self) -> [Table<'_>; 3] {
        [
            Table(self.next.iter().map(|(next, &count)| (next.as_str(), count)).collect()),
            Table(self.operations.iter().map(|(name, &count)| (name.as_str(), count)).collect()),
            Table(self.reasons.iter().map(|(reason, &count)| (reason.as_str(), count)).collect()),
        ]
    }
}

struct Table<'c>(Vec<(&'c str, u64)>);

impl Json for Table<'_> {
    fn write(&self, out: &mut Writer) {
        out.object(self.0.iter().copied());
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (all, permitted) = (self.entries, self.permitted());
        write!(f, "{}: {permitted} permitted, {} held", entries(all), all - permitted)?;
        if self.resolutions > 0 {
            write!(f, "; {} with a resolution", self.resolutions)?;
        }
        if self.approved + self.rejected > 0 {
            write!(f, "; {} approved, {} rejected", self.approved, self.rejected)?;
        }
        let width = all.to_string().len();
        for (title, Table(rows)) in ["next", "operation", "reason"].into_iter().zip(self.tables()) {
            if !rows.is_empty() {
                write!(f, "\nby {title}")?;
            }
            for (name, count) in rows {
                write!(f, "\n  {count:width$}  {}", Printable(name))?;
            }
        }
        Ok(())
    }
}
