//! Writing a verdict's line.

use std::io::Write;

use time::OffsetDateTime;

use super::LogError;
use super::chain::{Draft, FORMAT, Kind};
use super::event::time_text;
use super::ledger::NewVerdict;
use super::same::Deed;
use crate::gate::{
    GuardRuling, Next, Objections, OverLimit, Resolution, Ruling, Timestamp, Unusable,
};
use crate::json::{Digest, Each, IfSome, Json, Verbatim, Writer, members};

impl NewVerdict {
    pub(super) fn of(ruling: &Ruling) -> Result<Self, LogError> {
        if let Some(entry) = ruling.entry() {
            return Err(LogError::Logged(entry));
        }
        let now = Timestamp::from(ruling.now());
        now.as_str().parse::<Timestamp>().map_err(|_| LogError::Time)?;
        let arguments_digest = ruling.arguments_digest();
        let repeat_digest = ruling.repeat_digest().filter(|digest| *digest != arguments_digest);
        let deed = Deed::of_ruling(ruling, repeat_digest.or(Some(arguments_digest)));
        let draft = Draft::new(&NewEntry { ruling, now, arguments_digest, repeat_digest });
        draft.check_size()?;
        Ok(Self {
            draft,
            deed,
            plan: ruling.plan().clone(),
            next: ruling.next(),
            next_before: ruling.resolution().map(Resolution::next_before),
        })
    }

    /// Replaces `closing` with the members that depend on earlier lines.
    pub(super) fn write_closing(&self, objections: &Objections, closing: &mut Vec<u8>) {
        let next = objections.applied_to(self.next);
        closing.clear();
        // Writing to a `Vec` cannot fail.
        let _ = write!(closing, r#","permitted":{},"next":"{next}""#, next == Next::Proceed);
        if let Some(before) = self.next_before.or((next != self.next).then_some(self.next)) {
            let _ = write!(closing, r#","next_before":"{before}""#);
        }
        if let Some(entry) = objections.earlier_permit {
            let _ = write!(closing, r#","earlier_permit":{entry}"#);
        }
        if let Some(entry) = objections.earlier_rejection {
            let _ = write!(closing, r#","earlier_rejection":{entry}"#);
        }
        if let Some(question) = &objections.withdrawn {
            let _ = write!(closing, r#","withdrawn":{}"#, super::one_line(question));
        }
    }
}

struct NewEntry<'r> {
    ruling: &'r Ruling,
    now: Timestamp,
    arguments_digest: Digest,
    repeat_digest: Option<Digest>,
}

impl Json for NewEntry<'_> {
    /// The explanation is left out, as it may quote a vendor, who may quote a customer. Whatever has
    /// keys of the host's choosing follows the `decisions`, so that a line can be skimmed.
    fn write(&self, out: &mut Writer) {
        let ruling = self.ruling;
        let (unusable, over_limit) = (ruling.unusable(), ruling.over_limit());
        members!(out, {
            "curbi_log": FORMAT,
            "kind": Kind::Verdict,
            "logged_at": time_text(OffsetDateTime::now_utc()),
            "now": self.now.as_str(),
            "operation": ruling.operation(),
            "subject": ruling.subject(),
            "error": ruling.error().map(ToString::to_string),
            "unusable": IfSome((!unusable.is_empty()).then(|| Each(unusable.iter().map(NewUnusable)))),
            "over_limit": IfSome((!over_limit.is_empty()).then(|| Each(over_limit.iter().map(OverLimit::argument)))),
            "decisions": Each(ruling.guards()),
            "inputs": Each(ruling.guards().iter().map(NewInput)),
            "gate": ruling.terms(),
            "arguments": Verbatim(&ruling.disclosed_arguments()),
            "arguments_digest": self.arguments_digest,
            "repeat_digest": IfSome(self.repeat_digest),
            "resolution": ruling.resolution(),
        });
    }

    fn size_hint(&self) -> usize {
        1000 + 2500 * self.ruling.guards().len()
    }
}

struct NewUnusable<'r>(&'r Unusable);

impl Json for NewUnusable<'_> {
    fn write(&self, out: &mut Writer) {
        members!(out, { "cut_short": self.0.is_cut_short(), "asked": self.0.asked.as_ref().map(Each) });
    }
}

struct NewInput<'r>(&'r GuardRuling);

impl Json for NewInput<'_> {
    fn write(&self, out: &mut Writer) {
        members!(out, {
            "question": self.0.question(),
            "question_digest": self.0.question_digest(),
            "operations": Each(self.0.guard.operations.iter()),
            "decision": Verbatim(&self.0.guard.decision.compiled),
            "records": Each(self.0.records()),
        });
    }
}
