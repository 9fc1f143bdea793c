//! Routing every entry again, under the decisions that it stores.

use std::fmt;

use foldhash::HashMap;
use serde::Serialize;

use super::archive::{Forgetting, Rotated};
use super::chain::{Kind, Link};
use super::ledger::Known;
use super::line::report_line;
use super::plans::Plans;
use super::same::Deed;
use super::store::Effects;
use super::{Entry, LogError, Reader, Review, counted, entries};
use crate::gate::{Next, Objections, Ruling, StoredResolution, is_soft};
use crate::json::{Document, Each, ReadError, to_line};
use crate::receipt::Receipt;
use crate::text::Printable;

/// How many differences are kept to show.
const KEPT: usize = 20;

/// Whether each entry's verdict follows from what the entry stores. `Display` reports it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Replay {
    /// How many were routed again.
    pub entries: u64,
    /// How many reviews were checked.
    pub reviews: u64,
    /// How many of either came out otherwise.
    pub different: u64,
    /// The first twenty of those.
    pub differences: Vec<Difference>,
}

/// A verdict, or a review of one, that does not follow from what the log stores.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// Its [number](Entry::number).
    pub entry: u64,
    /// Its subject.
    pub subject: String,
    /// What does not follow.
    pub what: String,
}

impl Reader<'_> {
    /// Routes every entry's records again, under its own decisions and at its own time, and
    /// compares the verdict, its findings and its receipts with those that were logged.
    ///
    /// A resolution is checked, but not sought again. Repeats, reviews and withdrawals are checked
    /// against the lines before them, which takes memory for each permit.
    ///
    /// # Errors
    ///
    /// If the log is not intact, or cannot be read.
    pub fn replay(self) -> Result<Replay, LogError> {
        let (mut replay, mut past) = (Replay::default(), Past::default());
        self.for_each_line(|reader, link| {
            past.unseen = reader.unseen();
            match link.kind {
                Kind::Verdict => {
                    let entry = Entry::read(reader.line(), link.after.entries)?;
                    replay.entries += 1;
                    replay.add(entry.number(), entry.subject(), past.verdict(&entry)?);
                }
                Kind::Review => {
                    let review = Review::read(reader.line())?;
                    replay.reviews += 1;
                    replay.add(review.entry, &review.subject, past.review(&review, link));
                }
                _ => past.note(link, reader.line())?,
            }
            Ok(())
        })?;
        Ok(replay)
    }
}

/// The ledger as the lines so far leave it.
#[derive(Default)]
struct Past {
    effects: Effects,
    plans: Plans,
    /// The holds without a review, each with the permit that it named.
    holds: HashMap<u64, (Deed, Option<u64>)>,
    /// If the files start after an entry, writers knew things that replay cannot.
    unseen: Option<u64>,
    /// Up to this entry, replay may know things that writers did not.
    forgotten: Option<u64>,
    /// Whether those may include a withdrawal, which format 1 has none of.
    has_forgetting: bool,
}

impl Past {
    /// Heeds a line that is neither a verdict nor a review.
    fn note(&mut self, seal: Link, line: &[u8]) -> Result<(), ReadError> {
        if seal.kind == Kind::Rotation && !Rotated::read(line)?.is_needed {
            self.forgotten = Some(seal.after.entries);
        } else if seal.kind == Kind::Forgetting {
            self.forgotten = self.forgotten.max(Some(Forgetting::read(line)?.through));
            self.has_forgetting = true;
        }
        self.effects.add(seal, line, &mut self.plans)
    }

    fn verdict(&mut self, entry: &Entry) -> Result<Option<String>, ReadError> {
        let grounds = self.plans.grounds(entry)?;
        let (ruling, deed) = (grounds.ruling(entry)?, grounds.deed(entry));
        let flaw = match resolved(entry, &ruling) {
            Err(flaw) => Some(flaw),
            Ok(next) if entry.objections.applied_to(next) != entry.next() => {
                Some(format!("it was changed to {} without a resolution", entry.next()))
            }
            // Format 1 was no ledger.
            Ok(_) if deed.arguments.is_none() => None,
            Ok(next) => {
                let due = Known(&[&self.effects.marks]).objections(&deed, &grounds.plan, next);
                self.objections_flaw(&entry.objections, &due)
            }
        };
        self.effects.add_verdict(&deed, entry.next(), entry.number(), b"");
        if self.effects.holds.remove(&entry.number()).is_some() {
            self.holds.insert(entry.number(), (deed, entry.earlier_permit()));
        }
        Ok(flaw)
    }

    fn objections_flaw(&self, logged: &Objections, due: &Objections) -> Option<String> {
        let agree = |logged: Option<u64>, due: Option<u64>| {
            logged == due
                || (logged.is_none() || logged <= self.unseen) && due.is_none()
                || logged.is_none() && due <= self.forgotten
        };
        let withdrawals_agree = logged.withdrawn == due.withdrawn
            || if logged.withdrawn.is_some() { self.unseen.is_some() } else { self.has_forgetting };
        let is_right = agree(logged.earlier_permit, due.earlier_permit)
            && agree(logged.earlier_rejection, due.earlier_rejection)
            && withdrawals_agree;
        (!is_right).then(|| match due.to_string() {
            none if none.is_empty() => format!("no earlier line bears out what it says{logged}"),
            due => format!("it does not heed the lines before it{due}"),
        })
    }

    fn review(&mut self, review: &Review, link: Link) -> Option<String> {
        let known = Known(&[&self.effects.marks]);
        let flaw = match self.holds.remove(&review.entry) {
            Some((deed, _)) if deed != review.deed => {
                Some("its review is of another action".into())
            }
            // Any permit that it names will do, if the writer may not have known of them all.
            Some((_, named)) => {
                known.check_review(review, named.or(self.forgotten)).err().map(|it| it.to_string())
            }
            None if Some(review.entry) <= self.unseen => {
                known.check_review(review, self.unseen).err().map(|it| it.to_string())
            }
            None => Some("it has a review, but awaited none".into()),
        };
        self.effects.add_review(review, link.after.entries);
        self.effects.holds.clear();
        flaw
    }
}

/// What stands after the gate and any resolution, or what in those does not follow.
fn resolved(entry: &Entry, ruling: &Ruling) -> Result<Next, String> {
    if ruling.next() != entry.gates_next {
        return Err(format!("logged as {}, but routes as {ruling}", entry.gates_next));
    }
    if to_line(&Each(ruling.guards())).as_bytes() != &*entry.decisions {
        return Err("its outcomes, findings or receipts are not those of its records".into());
    }
    let Some(record) = entry.resolution() else { return Ok(ruling.next()) };
    let record = Document::parse_stored(record.as_bytes()).ok();
    let Some(Ok(stored)) = record.as_ref().map(|record| StoredResolution::verify(record.root()))
    else {
        return Err("its resolution does not match its digest".into());
    };
    let receipts = ruling.receipts().map(Receipt::digest);
    if (stored.operation, stored.subject) != (entry.operation(), entry.subject())
        || !receipts.eq(stored.receipt_digests)
    {
        Err("its resolution is another verdict's".into())
    } else if !is_soft(ruling) {
        Err("it has a resolution, but is no soft hold".into())
    } else if entry.objections.applied_to(stored.decision.next()) != entry.next() {
        Err("it is not what its resolution decided".into())
    } else {
        Ok(stored.decision.next())
    }
}

impl Replay {
    fn add(&mut self, entry: u64, subject: &str, flaw: Option<String>) {
        self.different += u64::from(flaw.is_some());
        if let Some(what) = flaw.filter(|_| self.differences.len() < KEPT) {
            self.differences.push(Difference { entry, subject: subject.into(), what });
        }
    }

    /// Whether every entry came out as it was logged.
    pub fn is_same(&self) -> bool {
        self.different == 0
    }

    /// `{"ok", "entries", "reviews", "different", "differences": [{"entry", "subject", "what"}]}`.
    pub fn to_json(&self) -> String {
        report_line(self.is_same(), self)
    }
}

impl fmt::Display for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "replayed {}", entries(self.entries))?;
        if self.reviews > 0 {
            write!(f, " and {}", counted(self.reviews, "review"))?;
        }
        let same = self.entries + self.reviews - self.different;
        write!(f, ": {same} as logged, {} different", self.different)?;
        self.differences.iter().try_for_each(|Difference { entry, subject, what }| {
            write!(f, "\n  #{entry} {}: {}", Printable(subject), Printable(what))
        })
    }
}
