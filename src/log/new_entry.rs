//! Writing a verdict's line.

use std::io::Write;

use super::LogError;
use super::chain::Draft;
use super::ledger::NewVerdict;
use super::line::new_line;
use super::same::Deed;
use crate::gate::{Next, Objections, OverLimit, Resolution, Ruling, Timestamp};
use crate::json::{Digest, Each, IfSome, Verbatim, object, to_line};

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
        let draft = draft(ruling, now.as_str(), arguments_digest, repeat_digest);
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
            let _ = write!(closing, r#","withdrawn":{}"#, to_line(question));
        }
    }
}

/// The explanation is left out, as it may quote a vendor, who may quote a customer. Whatever has
/// keys of the host's choosing follows the `decisions`, so that a line can be skimmed.
fn draft(ruling: &Ruling, now: &str, arguments: Digest, repeat: Option<Digest>) -> Draft {
    let unusable = ruling.unusable().iter().map(|exchange| {
        object! { "cut_short": exchange.is_cut_short(), "asked": exchange.asked.as_ref().map(Each) }
    });
    let over_limit = ruling.over_limit().iter().map(OverLimit::argument);
    let inputs = ruling.guards().iter().map(|ruled| {
        object! {
            "question": ruled.question(),
            "question_digest": ruled.question_digest(),
            "operations": Each(ruled.guard.operations.iter()),
            "decision": Verbatim(&ruled.guard.decision.compiled),
            "records": Each(ruled.records()),
        }
    });
    let line = new_line!(Verdict, {
        "now": now,
        "operation": ruling.operation(),
        "subject": ruling.subject(),
        "error": ruling.error().map(ToString::to_string),
        "unusable": IfSome((unusable.len() > 0).then(|| Each(unusable.clone()))),
        "over_limit": IfSome((over_limit.len() > 0).then(|| Each(over_limit.clone()))),
        "decisions": Each(ruling.guards()),
        "inputs": Each(inputs.clone()),
        "gate": ruling.terms(),
        "arguments": Verbatim(&ruling.disclosed_arguments()),
        "arguments_digest": arguments,
        "repeat_digest": IfSome(repeat),
        "resolution": ruling.resolution(),
    });
    Draft::with_capacity(1000 + 2500 * ruling.guards().len(), &line)
}
