//! Who has answered, who has failed, and so who is asked next.

use foldhash::{HashMap, HashSet};

use super::examine::{Examined, Fault};
use super::{ActionError, GuardRuling, Next, Plan, Unusable};
use crate::ask::Request;
use crate::policy::{Decision, Pin};

/// How often one question is put before an outage is reported.
const ATTEMPTS: usize = 3;

/// One answer that a guard needs: its position and, in a consensus, the model whose vote it is.
type Seat<'a> = (usize, Option<&'a str>);

/// A request that is yet to be written.
pub(super) struct Call<'p> {
    pub(super) pin: &'p Pin,
    /// The positions of the guards whose questions it puts.
    pub(super) guards: Vec<usize>,
}

pub(super) struct Progress<'p, 'e> {
    plan: &'p Plan,
    exchanges: &'e [Examined],
    /// How many calls have failed for each seat.
    failures: HashMap<Seat<'e>, usize>,
    /// The failed calls whose every question was answered later.
    set_aside: HashSet<usize>,
}

impl<'p, 'e> Progress<'p, 'e> {
    pub(super) fn new(plan: &'p Plan, exchanges: &'e [Examined]) -> Self {
        let mut progress =
            Self { plan, exchanges, failures: HashMap::default(), set_aside: HashSet::default() };
        if exchanges.iter().all(|exchange| exchange.failure().is_none()) {
            return progress;
        }
        let mut answered_later = HashSet::default();
        for (index, exchange) in exchanges.iter().enumerate().rev() {
            let Some(fault) = exchange.fault.as_deref() else {
                let seats = exchange
                    .records
                    .iter()
                    .filter_map(|it| seat(plan, it.question_id(), Some(it.model())));
                answered_later.extend(seats);
                continue;
            };
            let seats: Vec<_> = seats(plan, fault).collect();
            if exchange.failure().is_none() {
                // An answer that cannot be used still shows that the outage is over.
                answered_later.extend(seats);
                continue;
            }
            if !seats.is_empty() && seats.iter().all(|seat| answered_later.contains(seat)) {
                progress.set_aside.insert(index);
            }
            for seat in seats {
                *progress.failures.entry(seat).or_default() += 1;
            }
        }
        progress
    }

    /// The exchanges that count, each with its position.
    pub(super) fn standing(&self) -> impl Iterator<Item = (usize, &'e Examined)> {
        self.exchanges.iter().enumerate().filter(|(index, _)| !self.set_aside.contains(index))
    }

    /// What is still to be asked, given the ruling of each guard that has an answer.
    pub(super) fn calls(
        &self,
        answered: &[Option<GuardRuling>],
        unusable: &[Unusable],
    ) -> Vec<Call<'p>> {
        // The other guards are asked even after an outage or a cut, as one of them may be a veto.
        let mut cut_short = HashSet::default();
        for exchange in unusable {
            let is_retried =
                || self.exchanges.get(exchange.index()).and_then(Examined::failure).is_some();
            match &exchange.asked {
                Some(asked) if exchange.is_cut_short() => cut_short.extend(asked),
                Some(asked) if is_retried() && !asked.is_empty() => {}
                _ => return Vec::new(),
            }
        }

        let (mut calls, mut with_room) = (Vec::<Call<'p>>::new(), HashMap::default());
        for (position, (guard, ruled)) in self.plan.guards.iter().zip(answered).enumerate() {
            let decision = &*guard.decision;
            let voter = match ruled.as_ref().map(|it| (it.routing().missing_model(), it.next())) {
                None => {
                    decision.consensus.as_ref().and_then(|rule| Some(rule.models.first()?.as_str()))
                }
                Some((Some(missing), _)) => Some(missing),
                // It is a veto, and sure.
                Some((None, Next::Refuse)) => return Vec::new(),
                Some((None, _)) => continue,
            };
            let Some(pin) = self.pin(decision, voter).filter(|_| !cut_short.contains(&decision.id))
            else {
                continue;
            };
            let place = with_room.entry((&pin.provider, &pin.model)).or_insert(calls.len());
            let most = Request::most_questions(&pin.provider);
            if let Some(call) = calls.get_mut(*place).filter(|call| call.guards.len() < most) {
                call.guards.push(position);
            } else {
                *place = calls.len();
                calls.push(Call { pin, guards: vec![position] });
            }
        }
        calls
    }

    /// Whom to ask for a decision or for one `voter` in its consensus, unless too many calls have failed.
    fn pin(&self, decision: &'p Decision, voter: Option<&str>) -> Option<&'p Pin> {
        let voter = voter.and_then(|model| pin_of(decision, model));
        let seat = seat(self.plan, &decision.id, voter.map(|pin| pin.model.as_str()));
        let failures = seat.and_then(|seat| self.failures.get(&seat).copied()).unwrap_or(0);
        let pin = voter.or_else(|| decision.pins.get(failures)).or_else(|| decision.pins.last());
        pin.filter(|_| failures < ATTEMPTS)
    }
}

fn seat<'a>(plan: &Plan, question: &str, model: Option<&'a str>) -> Option<Seat<'a>> {
    let position = plan.position(question)?;
    let has_voters = plan.guards.get(position)?.decision.consensus.is_some();
    Some((position, model.filter(|_| has_voters)))
}

fn seats<'a>(plan: &Plan, fault: &'a Fault) -> impl Iterator<Item = Seat<'a>> {
    fault.asked.iter().flatten().filter_map(|question| seat(plan, question, fault.model.as_deref()))
}

fn pin_of<'d>(decision: &'d Decision, model: &str) -> Option<&'d Pin> {
    decision.pins_near(model).iter().find(|pin| pin.model == model)
}

/// Checks that the policy says whom to ask for every guard.
pub(super) fn check_pins(plan: &Plan) -> Result<(), ActionError> {
    for decision in plan.guards.iter().map(|guard| &*guard.decision) {
        let mut voters = decision.consensus.iter().flat_map(|rule| &rule.models);
        let unpinned = voters.find(|model| pin_of(decision, model).is_none());
        if unpinned.is_some() || decision.pins.is_empty() {
            let whom = unpinned.map_or("a model", |model| model);
            let id = &decision.id;
            return Err(ActionError::Policy(format!(
                "there is nobody to ask {id}; add {whom} to its pin, with a provider"
            )));
        }
    }
    Ok(())
}
