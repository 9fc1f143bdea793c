//! The record that each attempt leaves, and what the attempt makes of the hold.

use time::{OffsetDateTime, SignedDuration};

use super::Confidence;
use super::brief::observed_at;
use super::reply::FlowReply;
use crate::gate::resolution::FORMAT;
use crate::gate::soft::holding;
use crate::gate::{Hold, Judge, Resolution, Ruling, Settlement, Timestamp, Verdict};
use crate::json::{Digest, Each, IfSome, Json, Verbatim, Writer, members, object};
use crate::text::shortened;

/// The most characters in a record's `resolution_error`.
const LONGEST_ERROR: usize = 500;

/// A soft hold, and as much as could be made of its request.
#[derive(Debug)]
pub(super) struct Attempt<A> {
    pub(super) hold: Hold<A>,
    /// How far the host's time is ahead of the system's clock.
    pub(super) clock_lead: SignedDuration,
    /// Redacted.
    pub(super) action: Option<String>,
    pub(super) request_digest: Option<Digest>,
}

impl<A> Attempt<A> {
    /// If the hold's answers are too old by the host's time, when they stopped being fresh.
    pub(super) fn stale_since(&self) -> Option<Timestamp> {
        let (now, end) = (
            OffsetDateTime::now_utc().saturating_add(self.clock_lead),
            self.hold.ruling().fresh_until(),
        );
        (now > end).then(|| end.into())
    }

    pub(super) fn judged(self, reply: FlowReply<'_>, accepted: &[Confidence]) -> Verdict<A> {
        match (reply.settlement(accepted), self.stale_since()) {
            (Settlement::Act, Some(end)) => self.failed(&format_args!(
                "Flow replied too late, as the answers were fresh only until {end}"
            )),
            (settlement, _) => self.settle(settlement, Ok(reply), reply.to_string()),
        }
    }

    pub(super) fn failed(self, error: &impl ToString) -> Verdict<A> {
        let error = shortened(&error.to_string(), LONGEST_ERROR);
        self.settle(Settlement::Escalate, Err(&error), error.clone())
    }

    fn settle(
        self,
        settlement: Settlement,
        reply: Result<FlowReply<'_>, &str>,
        summary: String,
    ) -> Verdict<A> {
        let claim = ResolutionRecord {
            ruling: self.hold.ruling(),
            action: self.action.as_deref(),
            request_digest: self.request_digest,
            settlement,
            reply,
            digest: None,
        };
        let record = ResolutionRecord { digest: Some(claim.canonical_digest()), ..claim }.to_text();
        let reference = reply.ok().and_then(FlowReply::reference).map(str::to_owned);
        let judge = Judge::Flow { reference, error: reply.err().map(str::to_owned) };
        let next_before = self.hold.next();
        self.hold.settle(Resolution { judge, settlement, next_before, summary, record })
    }
}

struct ResolutionRecord<'a> {
    ruling: &'a Ruling,
    action: Option<&'a str>,
    request_digest: Option<Digest>,
    settlement: Settlement,
    reply: Result<FlowReply<'a>, &'a str>,
    digest: Option<Digest>,
}

impl Json for ResolutionRecord<'_> {
    fn write(&self, out: &mut Writer) {
        let (ruling, reply) = (self.ruling, self.reply.ok());
        let reference = reply.and_then(FlowReply::reference);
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
            "decision": self.settlement,
            "reason_code": reply.map(FlowReply::reason_code).or_else(gates_reason),
            "resolution_status": if reply.is_some() { "resolved" } else { "unavailable" },
            "resolution_error": IfSome(self.reply.err()),
            "resolver": object! {
                "type": "FLOW",
                "implementation": env!("CARGO_PKG_NAME"),
                "version": env!("CARGO_PKG_VERSION"),
                "reference": reference,
            },
            "external_record": reply.and_then(FlowReply::record),
            "judgment_detail": object! {
                "reason": self.reply.map_or_else(str::to_owned, FlowReply::reason),
                "confidence": grounds.map(|grounds| grounds.probability),
                "falsifiers": Each(grounds.map(|grounds| grounds.falsifier)),
                "evidence": object! {
                    "flow_verb": reply.map(|reply| reply.verb),
                    "flow_timing": reply.and_then(FlowReply::timing),
                    "flow_confidence": reply.map(|reply| reply.confidence),
                    "flow_request_id": reference,
                },
            },
            "resolution_digest": IfSome(self.digest),
        });
    }
}
