//! Which holds a second judgment may settle.

use crate::gate::{GuardRuling, Next, Ruling};
use crate::policy::Below;
use crate::route::{Reason, trips_a_safeguard};

/// The reasons that mean "not sure enough", as against "something is wrong".
const DOUBTS: [Reason; 4] = [
    Reason::BelowThreshold,
    Reason::BelowMargin,
    Reason::ConsensusDisagreement,
    Reason::ConsensusDivergence,
];

/// Whether the action is held by doubt alone, so that Flow may be asked about it.
///
/// Every decision that holds it must say `below: escalate`, and have sound answers from the right
/// models that lean towards the operation. No argument may be outside `at_most`. A hold that has been
/// sent once is no longer soft, so nobody can ask until the answer pleases. Nor is one that has been
/// logged: it awaits a review, and a permit outside the log could be given twice.
pub fn is_soft(ruling: &Ruling) -> bool {
    ruling.next() == Next::AskPerson
        && ruling.resolution().is_none()
        && ruling.entry().is_none()
        && ruling.unusable().is_empty()
        && ruling.over_limit().is_empty()
        && holding(ruling).all(|guard| only_doubts(guard, ruling))
}

/// The guards that do not allow the action.
pub(crate) fn holding(ruling: &Ruling) -> impl Iterator<Item = &GuardRuling> {
    ruling.guards().iter().filter(|guard| guard.next() != Next::Proceed)
}

fn only_doubts(guard: &GuardRuling, ruling: &Ruling) -> bool {
    let decision = &guard.guard.decision;
    let selected = guard.routing().selected();
    let leans_to =
        |operation| decision.options_for(operation).any(|needed| Some(needed) == selected);
    // The router tests its safeguards only when nothing else holds, so they are not in the reasons.
    let answers: Vec<_> = guard.records().iter().collect();

    decision.below == Below::Escalate
        && guard.routing().reasons().iter().all(|reason| DOUBTS.contains(reason))
        && guard.guard.operations.iter().all(|operation| leans_to(operation))
        && !trips_a_safeguard(decision, &answers, selected, ruling.now())
}
