//! What makes two actions the same thing, as keys.
//!
//! A key has four parts: the operation with the subject, the arguments, the answers, and what
//! happened. Each `once_per` is a prefix of it. So one key serves them all, and a permit still counts
//! after the policy has changed from one to another.

use sha2::{Digest as _, Sha256};
use smallvec::SmallVec;
use smol_str::SmolStr;
use time::OffsetDateTime;

use super::store::Key;
use crate::gate::{GuardRuling, OncePer, Plan, Ruling};
use crate::json::Digest;
use crate::record::Record;

/// A key starts with this much of the subject, so that ids which are issued in turn stay neighbours.
const SUBJECT_BYTES: usize = 24;
/// Digests are cut short in a key. Two that then collided would cause a hold, never a permit.
const STEM_BYTES: usize = 12;
const PART_BYTES: usize = 8;

/// What happened to an action. It ends the key.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub(super) enum Fate {
    Permitted = b'p',
    Rejected = b'j',
    Refused = b'f',
}

impl Fate {
    /// The letter that starts the key. Refusals are kept apart: an agent can pile them up, and only
    /// a review looks at them.
    fn shelf(self) -> u8 {
        if self == Self::Refused { b'R' } else { b'P' }
    }

    pub(super) fn ends(self, key: &Key) -> bool {
        key.last() == Some(&(self as u8))
    }
}

/// An action as the ledger knows it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Deed {
    /// The digest by which repeats are found. None in format 1, whose permits match any arguments.
    pub(super) arguments: Option<Digest>,
    /// Its own operation, then those that it includes.
    pub(super) parts: SmallVec<[Part; 1]>,
}

/// An action under one operation.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Part {
    pub(super) operation: SmolStr,
    pub(super) once_per: OncePer,
    /// Of the exchanges that answered the decisions which this operation requires.
    pub(super) answers: Digest,
    stem: Key,
}

impl Part {
    pub(super) fn new(operation: &str, once_per: OncePer, subject: &str, answers: Digest) -> Self {
        let digest = Sha256::new()
            .chain_update((operation.len() as u64).to_be_bytes())
            .chain_update(operation)
            .chain_update(subject)
            .finalize();
        let mut stem = Key::from_slice(&[u8::try_from(subject.len()).unwrap_or(u8::MAX)]);
        stem.extend(subject.bytes().take(SUBJECT_BYTES).chain(digest.into_iter().take(STEM_BYTES)));
        Self { operation: operation.into(), once_per, answers, stem }
    }

    /// As much of a key as `once_per` compares.
    fn prefix(&self, fate: Fate, arguments: Option<Digest>, once_per: OncePer) -> Key {
        let short = |digest: Option<Digest>| {
            digest
                .and_then(|digest| digest.as_bytes().first_chunk().copied())
                .unwrap_or([0; PART_BYTES])
        };
        let mut key = Key::from_slice(&[fate.shelf()]);
        key.extend_from_slice(&self.stem);
        if once_per != OncePer::Subject {
            key.extend_from_slice(&short(arguments));
        }
        if once_per == OncePer::Answer {
            key.extend_from_slice(&short(Some(self.answers)));
        }
        key
    }
}

impl Deed {
    /// `records` gives those of the plan's guard at a position.
    pub(super) fn new<'r>(
        plan: &Plan,
        subject: &str,
        arguments: Option<Digest>,
        records: impl Fn(usize) -> Option<&'r [Record]>,
    ) -> Self {
        let parts = plan.terms.entries().iter().map(|entry| {
            let required = entry.requires.iter().filter_map(|id| records(plan.position(id)?));
            Part::new(&entry.operation, entry.once_per, subject, answers_digest(required.flatten()))
        });
        Self { arguments, parts: parts.collect() }
    }

    pub(super) fn of_ruling(ruling: &Ruling, arguments: Option<Digest>) -> Self {
        let records = |guard: usize| ruling.guards().get(guard).map(GuardRuling::records);
        Self::new(ruling.plan(), ruling.subject(), arguments, records)
    }

    /// The keys that record its fate.
    pub(super) fn keys(&self, fate: Fate) -> impl Iterator<Item = Key> {
        self.parts.iter().map(move |part| {
            let mut key = part.prefix(fate, self.arguments, OncePer::Answer);
            key.push(fate as u8);
            key
        })
    }

    /// How the keys start that record this fate of the same thing, among others.
    pub(super) fn prefixes(&self, fate: Fate) -> impl Iterator<Item = Key> {
        self.parts.iter().flat_map(move |part| {
            let any_arguments = (part.once_per != OncePer::Subject).then_some(None);
            let arguments = [self.arguments].into_iter().chain(any_arguments);
            arguments.map(move |arguments| part.prefix(fate, arguments, part.once_per))
        })
    }
}

/// The digest of the exchanges behind `records`. Neither their order, nor giving one twice, nor the
/// spelling of its time makes them other exchanges.
fn answers_digest<'r>(records: impl Iterator<Item = &'r Record>) -> Digest {
    let exchange = |record: &Record| {
        let nanos = record.received_instant().map_or(0, OffsetDateTime::unix_timestamp_nanos);
        (record.request_digest(), record.response_digest(), nanos)
    };
    let mut exchanges: SmallVec<[_; 2]> = records.map(exchange).collect();
    exchanges.sort_unstable();
    exchanges.dedup();
    let mut hasher = Sha256::new();
    for (request, response, nanos) in exchanges {
        hasher.update(request.as_bytes());
        hasher.update(response.as_bytes());
        hasher.update(nanos.to_be_bytes());
    }
    Digest::finish(hasher)
}
