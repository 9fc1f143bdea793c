//! The holds that await a person, and recording what the person decides.

use smol_str::SmolStr;

use super::chain::{Draft, Link};
use super::labels::check_label;
use super::ledger::{self, Known};
use super::plans::Plans;
use super::signal::Call;
use super::store::Store;
use super::{BadLabel, Entry, FaultKind, Log, LogError, Refusal, Review, Reviewer};
use crate::gate::{Action, Arguments, Logged, Permit, Resolution, Ruling};
use crate::json::{Verbatim, to_line};

/// How many holds [`Log::pending`] fetches at a time.
const PAGE: usize = 256;

/// The action that a host means to carry out on an approval.
struct Claim {
    operation: SmolStr,
    subject: SmolStr,
    arguments: Arguments,
}

impl Log {
    /// The `ask_person` holds that have no review, oldest first. It ends after the first error.
    pub fn pending(&self) -> impl Iterator<Item = Result<Entry, LogError>> {
        let mut after = Some(0);
        let pages = std::iter::from_fn(move || {
            let page = self.page(after.take()?, PAGE).wait();
            after = page.as_ref().ok().and_then(|page| Some(page.get(PAGE - 1)?.number()));
            Some(page)
        });
        pages.flat_map(|page| match page {
            Ok(holds) => holds.into_iter().map(Ok).collect(),
            Err(error) => vec![Err(error)],
        })
    }

    /// The first `limit` of the [`pending`](Self::pending) holds whose numbers are above `after`.
    ///
    /// # Errors
    ///
    /// If the log cannot be read.
    pub fn pending_async(
        &self,
        after: u64,
        limit: usize,
    ) -> impl Future<Output = Result<Vec<Entry>, LogError>> + use<> {
        self.page(after, limit)
    }

    fn page(&self, after: u64, limit: usize) -> Call<Vec<Entry>> {
        self.call(move |store| holds_from(store, after.saturating_add(1), limit))
    }

    /// The hold with this number, if it awaits a review.
    ///
    /// # Errors
    ///
    /// [`LogError::Refused`] if it does not. Otherwise why the log cannot be read.
    pub fn hold(&self, entry: u64) -> Result<Entry, LogError> {
        self.call(move |store| find_hold(store, entry)).wait()
    }

    /// Records that a person approves the hold at `entry`, and returns the one permit for it.
    /// Whoever gets the permit carries the action out.
    ///
    /// # Errors
    ///
    /// [`LogError::Refused`] if the entry awaits no review, or holds another action, or the same
    /// thing has been permitted, rejected or refused since. Otherwise why nothing could be recorded.
    pub fn approve<A: Action>(
        &self,
        entry: u64,
        action: A,
        reviewer: &Reviewer,
    ) -> Result<Permit<A>, LogError> {
        let (ruling, review) = self.review(entry, Claim::of(&action).map(Some), reviewer).wait()?;
        Ok(permit(action, ruling, &review))
    }

    /// [`approve`](Self::approve) without blocking. The approval is recorded even if the future is dropped.
    ///
    /// # Errors
    ///
    /// See [`approve`](Self::approve).
    pub fn approve_async<A: Action>(
        &self,
        entry: u64,
        action: A,
        reviewer: &Reviewer,
    ) -> impl Future<Output = Result<Permit<A>, LogError>> + use<A> {
        let recorded = self.review(entry, Claim::of(&action).map(Some), reviewer);
        async move { recorded.await.map(|(ruling, review)| permit(action, ruling, &review)) }
    }

    /// Records that a person rejects the hold at `entry`. From then on only a person can permit the
    /// same thing, so an agent cannot ask until it gets a yes.
    ///
    /// # Errors
    ///
    /// [`LogError::Refused`] if the entry awaits no review. Otherwise why nothing could be recorded.
    pub fn reject(&self, entry: u64, reviewer: &Reviewer) -> Result<Review, LogError> {
        Ok(self.review(entry, Ok(None), reviewer).wait()?.1)
    }

    /// [`reject`](Self::reject) without blocking.
    ///
    /// # Errors
    ///
    /// See [`reject`](Self::reject).
    pub fn reject_async(
        &self,
        entry: u64,
        reviewer: &Reviewer,
    ) -> impl Future<Output = Result<Review, LogError>> + use<> {
        let recorded = self.review(entry, Ok(None), reviewer);
        async move { Ok(recorded.await?.1) }
    }

    /// With a claim it is an approval.
    fn review(
        &self,
        entry: u64,
        claim: Result<Option<Claim>, LogError>,
        reviewer: &Reviewer,
    ) -> Call<(Ruling, Review)> {
        let reviewer = reviewer.clone();
        self.call(move |store| record(store, entry, claim?.as_ref(), &reviewer))
    }
}

impl Claim {
    fn of(action: &impl Action) -> Result<Self, LogError> {
        let (operation, subject) = (action.operation().into(), action.subject().into());
        Ok(Self { operation, subject, arguments: action.to_arguments()? })
    }

    /// The first part in which it is not the action that was held.
    fn difference(&self, held: &Ruling) -> Option<&'static str> {
        let arguments = held.terms().arguments_digest(&self.subject, &self.arguments);
        let parts = [
            ("operation", self.operation == held.operation()),
            ("subject", self.subject == held.subject()),
            ("arguments", arguments == held.arguments_digest()),
        ];
        parts.into_iter().find_map(|(part, is_same)| (!is_same).then_some(part))
    }
}

/// Returns the hold's ruling, and its review.
fn record(
    store: &mut dyn Store,
    entry: u64,
    claim: Option<&Claim>,
    reviewer: &Reviewer,
) -> Result<(Ruling, Review), LogError> {
    if reviewer.name.trim().is_empty() {
        return Err(LogError::NoReviewer);
    }
    let hold = find_hold(store, entry)?;
    let grounds = Plans::default().grounds(&hold).map_err(FaultKind::Unreadable)?;
    let mut ruling = grounds.ruling(&hold).map_err(FaultKind::Unreadable)?;
    ruling.record(Logged { entry, objections: hold.objections.clone() });
    if let Some(part) = claim.and_then(|claim| claim.difference(&ruling)) {
        return Err(Refusal::OtherAction { entry, part }.into());
    }
    let line = to_line(&reviewer.line(&hold, &grounds.deed(&hold), claim.is_some()));
    let review = Review::read(line.as_bytes()).map_err(FaultKind::Unreadable)?;
    for (index, label) in review.labels.iter().enumerate() {
        check_label(&hold, label).map_err(|fault| BadLabel { index, fault })?;
    }
    ledger::append_if(
        store,
        Known::prefixes_for(&review),
        |known| known.check_review(&review, hold.earlier_permit()),
        &Draft::new(&Verbatim(&line)),
        |effects, entries| effects.add_review(&review, entries),
    )??;
    Ok((ruling, review))
}

fn permit<A>(action: A, ruling: Ruling, review: &Review) -> Permit<A> {
    let approval = Resolution::approval(&review.by, review.logged_at, review.as_json().into());
    Permit::approved(action, ruling, approval)
}

fn find_hold(store: &mut dyn Store, entry: u64) -> Result<Entry, LogError> {
    if let Some(hold) = holds_from(store, entry, 1)?.pop_if(|hold| hold.number() == entry) {
        return Ok(hold);
    }
    let (entries, reviews) = ledger::count(store, ledger::review_of(entry))?;
    Err(LogError::Refused(match reviews {
        0 if (1..=entries).contains(&entry) => Refusal::NotPending { entry },
        0 => Refusal::NoSuchEntry { entry, entries },
        _ => Refusal::Reviewed { entry },
    }))
}

/// An approval rests on the store's copy of the line, so that must match its hash.
fn holds_from(store: &mut dyn Store, first: u64, limit: usize) -> Result<Vec<Entry>, LogError> {
    let read = |line: &Vec<u8>| {
        Ok(Entry::read(line, Link::of(line)?.after.entries).map_err(FaultKind::Unreadable)?)
    };
    store.holds(first, limit)?.iter().map(read).collect()
}
