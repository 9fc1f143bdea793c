//! Ruling on an entry under another policy, as far as a log has what that takes.

use foldhash::HashMap;
use time::OffsetDateTime;

use super::Entry;
use super::plans::Grounds;
use crate::gate::{Gate, Plan, Ruling, Unusable};
use crate::json::ReadError;

pub(super) struct Retrial {
    pub(super) ruling: Ruling,
    /// Whether the entry's requests were checked for all that the policy asks of them.
    pub(super) is_checked: bool,
}

/// Why an entry cannot be judged.
#[derive(Clone, Copy)]
pub(super) enum Unjudged {
    UnknownOperation,
    MissingAnswer,
    OtherWording,
    Unusable,
    Undisclosed,
}

impl Retrial {
    pub(super) fn new(
        entry: &Entry,
        grounds: &Grounds,
        gate: &Gate,
        clock: OffsetDateTime,
    ) -> Result<Result<Self, Unjudged>, ReadError> {
        let Ok(plan) = gate.plan(entry.operation()) else {
            return Ok(Err(Unjudged::UnknownOperation));
        };
        let is_checked = match check_requests(entry, &grounds.plan, plan) {
            Ok(is_checked) => is_checked,
            Err(unjudged) => return Ok(Err(unjudged)),
        };
        let Some(proposal) = grounds.proposal(entry, &plan.terms)? else {
            return Ok(Err(Unjudged::Undisclosed));
        };
        let (mut records, mut unusable) = (Vec::new(), entry.unusable.clone());
        let answers = grounds.records.iter().flatten();
        for record in answers.filter(|record| plan.position(record.question_id()).is_some()) {
            let age = record
                .received_instant()
                .map_or(Ok(()), |at| plan.terms.check_age(at, entry.now()));
            let asked = || Some(vec![record.question_id().into()]);
            match age.and_then(|()| plan.check_version(record)) {
                Ok(()) => records.push(record.clone()),
                Err(cause) => unusable.push(Unusable::new(0, 1, cause, asked())),
            }
        }
        let now = first_in_force(plan, entry.now(), clock);
        Ok(Ok(Self { ruling: Ruling::new(plan, proposal, &records, unusable, now), is_checked }))
    }
}

/// Whether the exchanges that were usable under the plan `then` surely are under the plan `now`.
fn check_requests(entry: &Entry, then: &Plan, now: &Plan) -> Result<bool, Unjudged> {
    let wordings: HashMap<_, _> =
        then.guards.iter().map(|guard| (&guard.decision.id, guard.question_digest)).collect();
    let mut is_checked = now.terms.binds_no_more_than(&then.terms);
    let mut is_alike = entry.bound.is_some() && now.guards.len() == then.guards.len();
    for guard in &now.guards {
        let asked = *wordings.get(&guard.decision.id).ok_or(Unjudged::MissingAnswer)?;
        match (asked, guard.question_digest) {
            (Some(asked), Some(wanted)) if asked != wanted => return Err(Unjudged::OtherWording),
            (None, Some(_)) => is_checked = false,
            _ => {}
        }
        is_alike &= asked == guard.question_digest;
    }
    // The log has nothing of an unusable exchange, so it must be sure to be unusable again.
    let stay_unusable = is_alike && now.terms.examines_as(&then.terms);
    if entry.unusable.is_empty() || stay_unusable {
        Ok(is_checked)
    } else {
        Err(Unjudged::Unusable)
    }
}

/// `then`, or the date of the guards' last calibration if that is later: a shadow rollout logs first
/// and calibrates afterwards. A date that is still ahead of the `clock` is a slip, and moves nothing.
fn first_in_force(plan: &Plan, then: OffsetDateTime, clock: OffsetDateTime) -> OffsetDateTime {
    let decisions = plan.guards.iter().map(|guard| &guard.decision);
    let required = decisions.filter(|decision| decision.require_calibration);
    let calibrations = required.filter_map(|decision| decision.calibration.as_ref());
    let later = calibrations
        .filter(|made| made.is_ahead_of(then.into()) && !made.is_ahead_of(clock.into()));
    later.map(|made| made.measured_at.instant()).max().unwrap_or(then)
}
