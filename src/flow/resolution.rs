//! The record that each attempt leaves, and what the attempt makes of the hold.

use super::question::observed_at;
use super::reply::Reply;
use super::{Confidence, shortened};
use crate::gate::soft::holding;
use crate::gate::stored_resolution::{Decision, FORMAT, StoredResolution};
use crate::gate::{Hold, Resolution, Ruling, Verdict};
use crate::json::{Digest, Document, Each, IfSome, Json, Verbatim, Writer, members};

/// The most characters in a record's `resolution_error`.
const LONGEST_ERROR: usize = 500;

/// A soft hold, and as much as could be made of its request.
#[derive(Debug)]
pub(super) struct Attempt<A> {
    pub(super) hold: Hold<A>,
    /// Redacted.
    pub(super) action: Option<String>,
    pub(super) request_digest: Option<Digest>,
}

impl<A> Attempt<A> {
    pub(super) fn judged(self, reply: Reply<'_>, accepted: &[Confidence]) -> Verdict<A> {
        self.settle(reply.decision(accepted), Ok(reply), reply.to_string())
    }

    pub(super) fn failed(self, error: &impl ToString) -> Verdict<A> {
        let error = shortened(&error.to_string(), LONGEST_ERROR);
        self.settle(Decision::Escalate, Err(&error), error.clone())
    }

    fn settle(
        self,
        decision: Decision,
        reply: Result<Reply<'_>, &str>,
        summary: String,
    ) -> Verdict<A> {
        let claim = Record {
            ruling: self.hold.ruling(),
            action: self.action.as_deref(),
            request_digest: self.request_digest,
            decision,
            reply,
            digest: None,
        };
        let record = Record { digest: Some(claim.canonical_digest()), ..claim }.to_text();
        self.hold.settle(decision.next(), record, summary)
    }
}

struct Record<'a> {
    ruling: &'a Ruling,
    action: Option<&'a str>,
    request_digest: Option<Digest>,
    decision: Decision,
    reply: Result<Reply<'a>, &'a str>,
    digest: Option<Digest>,
}

impl Json for Record<'_> {
    fn write(&self, out: &mut Writer) {
        let (ruling, reply) = (self.ruling, self.reply.ok());
        let reference = reply.and_then(Reply::reference);
        let grounds = reply.and_then(|reply| reply.grounds);
        let gates_reason = || {
            let mut reasons = holding(ruling).flat_map(|guard| guard.routing().reasons());
            reasons.next().map(ToString::to_string)
        };
        members!(out, {
            "object": FORMAT,
            "operation": ruling.operation(),
            "subject": ruling.subject(),
            "receipt_digests": Each(ruling.guards().iter().map(|guard| guard.receipt().digest())),
            "observed_at": observed_at(ruling),
            "action": self.action.map(Verbatim),
            "request_digest": self.request_digest,
            "decision": self.decision,
            "reason_code": reply.map(Reply::reason_code).or_else(gates_reason),
            "resolution_status": if reply.is_some() { "resolved" } else { "unavailable" },
            "resolution_error": IfSome(self.reply.err()),
            "resolver": Nested(|out: &mut Writer| members!(out, {
                "type": "FLOW",
                "implementation": env!("CARGO_PKG_NAME"),
                "version": env!("CARGO_PKG_VERSION"),
                "reference": reference,
            })),
            "external_record": reply.and_then(Reply::record),
            "judgment_detail": Nested(|out: &mut Writer| members!(out, {
                "reason": self.reply.map_or_else(str::to_owned, Reply::reason),
                "confidence": grounds.map(|grounds| grounds.probability),
                "falsifiers": Each(grounds.map(|grounds| grounds.falsifier)),
                "evidence": Nested(|out: &mut Writer| members!(out, {
                    "flow_verb": reply.map(|reply| reply.verb),
                    "flow_timing": reply.and_then(Reply::timing),
                    "flow_confidence": reply.map(|reply| reply.confidence),
                    "flow_request_id": reference,
                })),
            })),
            "resolution_digest": IfSome(self.digest),
        });
    }
}

/// An object inside the record, which has no type of its own.
struct Nested<F>(F);

impl<F: Fn(&mut Writer)> Json for Nested<F> {
    fn write(&self, out: &mut Writer) {
        self.0(out);
    }
}

impl Resolution {
    /// Flow's id for its judgment, which [`report_outcome`](super::Resolver::report_outcome) takes.
    pub fn reference(&self) -> Option<String> {
        self.read(|stored| stored.reference)
    }

    /// Why Flow gave no judgment, if it gave none.
    pub fn error(&self) -> Option<String> {
        self.read(|stored| stored.error)
    }

    fn read(&self, member: impl Fn(StoredResolution<'_>) -> Option<&str>) -> Option<String> {
        let record = Document::parse_stored(self.record.as_bytes()).ok()?;
        member(StoredResolution::verify(record.root()).ok()?).map(str::to_owned)
    }
}
