//! The ledger's rules: what each line leaves to be found, and what earlier lines forbid.
//!
//! Writers of either store, an index that is rebuilt, and replay all go through here.

use std::sync::Arc;

use time::OffsetDateTime;

use super::chain::{Draft, Kind, Link};
use super::plans::Plans;
use super::same::{Deed, Fate};
use super::store::{Change, Effects, Key, Mark, Marks, Store};
use super::withdrawal::Withdrawal;
use super::{Draw, Entry, LogError, Refusal, Review};
use crate::gate::{Logged, Next, Objections, Plan};
use crate::json::{Digest, ReadError};
use crate::policy::Decision;

/// The letters that start the keys which are not about an action.
const REVIEWS: u8 = b'V';
const DRAWS: u8 = b'D';
const WITHDRAWALS: u8 = b'W';

/// A verdict on its way into the log, with all that can be worked out before the lock is taken.
pub(super) struct NewVerdict {
    pub(super) draft: Draft,
    pub(super) deed: Deed,
    pub(super) plan: Arc<Plan>,
    /// What stands after any resolution and, if there was one, what the gate had said.
    pub(super) next: Next,
    pub(super) next_before: Option<Next>,
}

/// Checks and appends a batch in one step. Each verdict sees those before it.
pub(super) fn append_verdicts(
    store: &mut dyn Store,
    verdicts: &[NewVerdict],
) -> Result<Vec<Logged>, LogError> {
    let mut prefixes = vec![withdrawals()];
    prefixes.extend(verdicts.iter().flat_map(|verdict| verdict.deed.prefixes(Fate::Permitted)));
    let mut logged = Vec::new();
    store.update(&sorted(prefixes), &mut |head, found| {
        let (mut change, mut closing) = (Change::after(head), Vec::new());
        change.lines.reserve(verdicts.iter().map(|verdict| verdict.draft.sealed_len()).sum());
        logged.clear();
        for verdict in verdicts {
            let known = Known(&[&found, &change.effects.marks]);
            let objections = known.objections(&verdict.deed, &verdict.plan, verdict.next);
            let (next, start) = (objections.applied_to(verdict.next), change.lines.len());
            verdict.write_closing(&objections, &mut closing);
            change.append(&verdict.draft, &closing);

            let (entry, line) = (change.head.entries, change.lines.split_at(start).1);
            change.effects.add_verdict(&verdict.deed, next, entry, line);
            logged.push(Logged { entry, objections });
        }
        change
    })?;
    Ok(logged)
}

/// Appends a line that is no verdict, unless `check` objects to what it finds under `prefixes`.
pub(super) fn append_if<E>(
    store: &mut dyn Store,
    prefixes: Vec<Key>,
    check: impl Fn(Known<'_>) -> Result<(), E>,
    draft: &Draft,
    add_effects: impl Fn(&mut Effects, u64),
) -> Result<Result<(), E>, LogError> {
    draft.check_size()?;
    let mut checked = Ok(());
    store.update(&sorted(prefixes), &mut |head, found| {
        let mut change = Change::after(head);
        checked = check(Known(&[&found]));
        if checked.is_ok() {
            change.append(draft, b"");
            add_effects(&mut change.effects, head.entries);
        }
        change
    })?;
    Ok(checked)
}

/// How many verdicts the log has, and how many marks under `prefix`.
pub(super) fn count(store: &mut dyn Store, prefix: Key) -> Result<(u64, usize), LogError> {
    let mut counts = (0, 0);
    store.update(&[prefix], &mut |head, found| {
        counts = (head.entries, found.0.len());
        Change::after(head)
    })?;
    Ok(counts)
}

fn sorted(mut prefixes: Vec<Key>) -> Vec<Key> {
    prefixes.sort_unstable();
    prefixes.dedup();
    prefixes
}

/// A verdict's place in the chain's order. The reviews that follow it have the next one.
fn place_of(entry: u64) -> i64 {
    entry.cast_signed().saturating_mul(2)
}

pub(super) fn withdrawals() -> Key {
    Key::from_slice(&[WITHDRAWALS])
}

pub(super) fn draws_of(question: &str) -> Key {
    about_question(DRAWS, question)
}

pub(super) fn review_of(entry: u64) -> Key {
    [REVIEWS].into_iter().chain(entry.to_be_bytes()).collect()
}

fn about_question(letter: u8, question: &str) -> Key {
    [letter].into_iter().chain(*Digest::of_bytes(question.as_bytes()).as_bytes()).collect()
}

impl Effects {
    /// Adds what a line means.
    pub(super) fn add(
        &mut self,
        seal: Link,
        line: &[u8],
        plans: &mut Plans,
    ) -> Result<(), ReadError> {
        let entries = seal.after.entries;
        match seal.kind {
            Kind::Verdict => {
                let entry = Entry::read(line, entries)?;
                self.add_verdict(&plans.grounds(&entry)?.deed(&entry), entry.next(), entries, line);
            }
            Kind::Review => self.add_review(&Review::read(line)?, entries),
            Kind::Draw => self.add_draw(&Draw::read(line)?),
            Kind::Withdrawal => {
                let Withdrawal { question, at, after } = Withdrawal::read(line)?;
                self.add_withdrawal(&question, at, after);
            }
            Kind::Labels | Kind::Rotation | Kind::Forgetting => {}
        }
        Ok(())
    }

    pub(super) fn add_verdict(&mut self, deed: &Deed, next: Next, entry: u64, line: &[u8]) {
        let mark = Mark { entry, at: place_of(entry) };
        match next {
            Next::Proceed => self.add_fate(deed, Fate::Permitted, mark),
            Next::Refuse => self.add_fate(deed, Fate::Refused, mark),
            // A hold of format 1 was settled outside the log, if at all, and may have been paid.
            Next::AskPerson if deed.arguments.is_some() => {
                self.holds.insert(entry, Some(line.into()));
            }
            Next::AskPerson | Next::AskAgain | Next::AskModel => {}
        }
    }

    /// The review follows this many `entries`.
    pub(super) fn add_review(&mut self, review: &Review, entries: u64) {
        let mark = Mark { entry: review.entry, at: place_of(entries) + 1 };
        let fate = if review.is_approval { Fate::Permitted } else { Fate::Rejected };
        self.add_fate(&review.deed, fate, mark);
        self.marks.0.insert(review_of(mark.entry), mark);
        self.holds.insert(mark.entry, None);
    }

    pub(super) fn add_draw(&mut self, draw: &Draw) {
        // No verdict is drawn twice, so its first tells a draw from the others.
        let entry = draw.entries.first().copied().unwrap_or(0);
        let mut key = draws_of(&draw.question);
        key.extend(entry.to_be_bytes());
        self.marks.0.insert(key, Mark { entry, at: place_of(draw.through) });
    }

    /// Its mark is `at` its time in milliseconds, as calibrations are dated.
    pub(super) fn add_withdrawal(&mut self, question: &str, time: OffsetDateTime, after: u64) {
        let at = time.unix_timestamp() * 1000 + i64::from(time.millisecond());
        let mut key = about_question(WITHDRAWALS, question);
        key.extend(at.to_be_bytes());
        self.marks.0.insert(key, Mark { entry: after, at });
    }

    fn add_fate(&mut self, deed: &Deed, fate: Fate, mark: Mark) {
        self.marks.0.extend(deed.keys(fate).map(|key| (key, mark)));
    }
}

/// The marks that earlier lines have left.
#[derive(Clone, Copy)]
pub(super) struct Known<'m>(pub(super) &'m [&'m Marks]);

impl<'m> Known<'m> {
    /// What stands against a verdict that would otherwise be `next`.
    pub(super) fn objections(self, deed: &Deed, plan: &Plan, next: Next) -> Objections {
        let [permit, rejection] = self.latest(deed, [Fate::Permitted, Fate::Rejected]);
        // Most logs have no withdrawal, and their verdicts are spared a digest for each guard.
        let may_be_withdrawn = next == Next::Proceed && self.has(&withdrawals());
        let mut decisions = plan.guards.iter().map(|guard| &guard.decision);
        let withdrawn = decisions.find(|decision| may_be_withdrawn && self.is_withdrawn(decision));
        Objections {
            earlier_permit: permit.map(|mark| mark.entry),
            earlier_rejection: rejection.map(|mark| mark.entry),
            withdrawn: withdrawn.map(|decision| decision.id.clone()),
        }
    }

    /// Whether a withdrawal is not yet lifted by a later calibration.
    pub(super) fn is_withdrawn(self, decision: &Decision) -> bool {
        let measured_at = decision.calibration.as_ref().map(|made| made.measured_at.0);
        self.under(&about_question(WITHDRAWALS, &decision.id))
            .any(|(_, withdrawal)| measured_at.is_none_or(|made| made <= withdrawal.at as f64))
    }

    /// Whether the hold at `entry` may be reviewed so. It had `named` an earlier permit, or none.
    pub(super) fn check_review(self, review: &Review, named: Option<u64>) -> Result<(), Refusal> {
        let entry = review.entry;
        if self.has(&review_of(entry)) {
            return Err(Refusal::Reviewed { entry });
        }
        if !review.is_approval {
            return Ok(());
        }
        let is_since = |mark: &Mark| mark.at > place_of(entry);
        let [permit, rejection] = self.latest(&review.deed, [Fate::Permitted, Fate::Rejected]);
        let [refusal] = self.latest(&review.deed, [Fate::Refused]);
        if let Some(permit) = permit.filter(|permit| is_since(permit) || named.is_none()) {
            Err(Refusal::Permitted { entry, other: permit.entry })
        } else if let Some(rejection) = rejection.filter(is_since) {
            Err(Refusal::Rejected { entry, other: rejection.entry })
        } else if let Some(refusal) = refusal.filter(is_since) {
            Err(Refusal::Refused { entry, other: refusal.entry })
        } else {
            Ok(())
        }
    }

    /// What [`check_review`](Self::check_review) looks at.
    pub(super) fn prefixes_for(review: &Review) -> Vec<Key> {
        let fates = [Fate::Permitted, Fate::Refused].into_iter();
        fates.flat_map(|fate| review.deed.prefixes(fate)).chain([review_of(review.entry)]).collect()
    }

    fn has(self, prefix: &Key) -> bool {
        self.under(prefix).next().is_some()
    }

    pub(super) fn count(self, prefix: &Key) -> usize {
        self.under(prefix).count()
    }

    /// The latest mark of each fate that the same thing has had. The fates share their prefixes.
    fn latest<const N: usize>(self, deed: &Deed, fates: [Fate; N]) -> [Option<Mark>; N] {
        let mut latest = [None::<Mark>; N];
        for prefix in fates.iter().take(1).flat_map(|&fate| deed.prefixes(fate)) {
            for (key, mark) in self.under(&prefix) {
                for (latest, _) in latest.iter_mut().zip(fates).filter(|(_, fate)| fate.ends(key)) {
                    if latest.is_none_or(|other| (other.at, other.entry) < (mark.at, mark.entry)) {
                        *latest = Some(*mark);
                    }
                }
            }
        }
        latest
    }

    fn under(self, prefix: &Key) -> impl Iterator<Item = (&'m Key, &'m Mark)> {
        self.0.iter().flat_map(|marks| marks.starting_with(prefix))
    }
}
