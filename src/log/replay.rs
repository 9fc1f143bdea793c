//! Routing every entry again, under the decisions that it stores.

use std::fmt;

use foldhash::HashMap;

use super::chain::{Kind, Link};
use super::event::Rotated;
use super::ledger::Known;
use super::same::Deed;
use super::store::Effects;
use super::{Entry, Event, LogError, Reader, Review, entries, one_line};
use crate::gate::{Next, Objections, Ruling, StoredResolution, is_soft};
use crate::json::{Document, Each, Json, ReadError, Writer, members};
use crate::receipt::Receipt;
use crate::text::Printable;

/// How many differences are kept to show.
const KEPT: usize = 20;

/// Whether each entry's verdict follows from what the entry stores. `Display` reports it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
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
#[derive(Debug, Clone, PartialEq, Eq)]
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
    pub fn replay(mut self) -> Result<Replay, LogError> {
        let (mut replay, mut past) = (Replay::default(), Past::default());
        while let Some(link) = self.next_link()? {
            past.note_gaps(&self, link);
            let (entry, subject, flaw) = match self.event(link)? {
                Some(Event::Verdict(entry)) => {
                    replay.entries += 1;
                    let flaw =
                        past.verdict(&entry, &mut self).map_err(|error| self.unreadable(error))?;
                    (entry.number(), entry.subject().to_owned(), flaw)
                }
                Some(Event::Review(review)) => {
                    replay.reviews += 1;
                    (review.entry(), review.subject().to_owned(), past.review(&review, link))
                }
                other => {
                    past.note(other, link);
                    continue;
                }
            };
            replay.different += u64::from(flaw.is_some());
            if let Some(what) = flaw.filter(|_| replay.differences.len() < KEPT) {
                replay.differences.push(Difference { entry, subject, what });
            }
        }
        Ok(replay)
    }
}

/// The ledger as the lines so far leave it.
#[derive(Default)]
struct Past {
    effects: Effects,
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
    fn note_gaps(&mut self, reader: &Reader<'_>, link: Link) {
        self.unseen = reader.span().starts_after().map(|start| start.entries);
        if link.kind == Kind::Rotation && Rotated::read(reader.line()).is_ok_and(|it| !it.is_needed)
        {
            self.forgotten = Some(link.after.entries);
        }
    }

    fn note(&mut self, event: Option<Event>, link: Link) {
        match event {
            Some(Event::Withdrawal(made)) => self.effects.add_withdrawal(&made, link.after.entries),
            Some(Event::Forgetting(made)) => {
                self.forgotten = self.forgotten.max(Some(made.through));
                self.has_forgetting = true;
            }
            _ => {}
        }
    }

    fn verdict(
        &mut self,
        entry: &Entry,
        reader: &mut Reader<'_>,
    ) -> Result<Option<String>, ReadError> {
        let grounds = reader.plans.grounds(entry)?;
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
        let flaw = match self.holds.remove(&review.entry()) {
            Some((deed, _)) if deed != review.deed => {
                Some("its review is of another action".into())
            }
            // Any permit that it names will do, if the writer may not have known of them all.
            Some((_, named)) => {
                known.check_review(review, named.or(self.forgotten)).err().map(|it| it.to_string())
            }
            None if Some(review.entry()) <= self.unseen => {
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
    if one_line(&Each(ruling.guards())).as_bytes() != &*entry.decisions {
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
    /// Whether every entry came out as it was logged.
    pub fn is_same(&self) -> bool {
        self.different == 0
    }

    /// `{"ok", "entries", "reviews", "different", "differences": [{"entry", "subject", "what"}]}`.
    pub fn to_json(&self) -> String {
        one_line(self)
    }
}

impl Json for Replay {
    fn write(&self, out: &mut Writer) {
        members!(out, {
            "ok": self.is_same(),
            "entries": self.entries as f64,
            "reviews": self.reviews as f64,
            "different": self.different as f64,
            "differences": Each(&self.differences),
        });
    }
}

impl Json for Difference {
    fn write(&self, out: &mut Writer) {
        members!(out, { "entry": self.entry as f64, "subject": self.subject, "what": self.what });
    }
}

impl fmt::Display for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "replayed {}", entries(self.entries))?;
        if self.reviews > 0 {
            write!(f, " and {} review{}", self.reviews, if self.reviews == 1 { "" } else { "s" })?;
        }
        let same = self.entries + self.reviews - self.different;
        write!(f, ": {same} as logged, {} different", self.different)?;
        self.differences.iter().try_for_each(|Difference { entry, subject, what }| {
            write!(f, "\n  #{entry} {}: {}", Printable(subject), Printable(what))
        })
    }
}
