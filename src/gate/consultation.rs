//! Asking the models: one pure step, from the exchanges so far to either requests or a verdict.

use std::fmt::{self, Display};
use std::sync::Arc;

use foldhash::HashMap;
use time::OffsetDateTime;

use super::binding::Binding;
use super::examine::Examined;
use super::progress::{Call, Progress, check_pins};
use super::{
    Action, ActionError, Exchange, GuardRuling, Plan, Proposal, Ruling, UnusableCause, Verdict,
    state,
};
use crate::ask::{Question, Request};
use crate::normalize::{Body, excerpt};
use crate::text::{did_you_mean, nearest};

/// An action whose guards are being asked. [`Gate::consult`](crate::Gate::consult) starts one.
///
/// [`decide`](Self::decide) takes it to its verdict one call at a time. A host that makes calls at
/// once, or keeps them in a queue, uses [`step`](Self::step) and [`add`](Self::add) itself.
#[must_use = "it holds the action until it gives a verdict"]
pub struct Consultation<A> {
    action: A,
    plan: Arc<Plan>,
    proposal: Proposal,
    state: Arc<str>,
    /// By their guard's position, the questions that the host has worded.
    supplied: HashMap<usize, Question>,
    exchanges: Vec<Examined>,
}

/// What follows from the exchanges so far.
#[derive(Debug)]
#[must_use = "act only on a permit"]
pub enum Step<A> {
    /// Post these, [`add`](Consultation::add) each exchange whether it failed or not, and step again.
    Ask(Consultation<A>, Vec<Request>),
    /// Nothing more is to be asked.
    Done(Verdict<A>),
}

impl<A: Action> Consultation<A> {
    /// `state` is JSON text.
    pub(super) fn new(
        action: A,
        plan: &Arc<Plan>,
        proposal: Proposal,
        state: &[u8],
    ) -> Result<Self, ActionError> {
        check_pins(plan)?;
        let state = state::with_action(state, Binding::new(plan, &proposal))?;
        Ok(Self {
            action,
            plan: Arc::clone(plan),
            proposal,
            state,
            supplied: HashMap::default(),
            exchanges: Vec::new(),
        })
    }
}

impl<A> Consultation<A> {
    /// Words a guard's question for this case, where the policy says that it `varies`.
    ///
    /// # Errors
    ///
    /// If it is no guard, the policy words it, or a pinned provider cannot be sent it.
    pub fn with_question(mut self, id: &str, question: Question) -> Result<Self, ActionError> {
        let wrong = |cause: String| ActionError::Question { question: id.into(), cause };
        let guard = self.plan.position(id).and_then(|at| Some((at, self.plan.guards.get(at)?)));
        let Some((position, guard)) = guard else {
            let guess =
                nearest(id, self.plan.guards.iter().map(|guard| guard.decision.id.as_str()));
            return Err(wrong(format!("it does not guard this operation{}", did_you_mean(guess))));
        };
        if guard.question.is_some() {
            return Err(wrong(
                "the policy words it; write varies there, to word it for each case".into(),
            ));
        }
        if let Some(fault) = guard.decision.unfit_for(&question) {
            return Err(wrong(fault));
        }
        self.supplied.insert(position, question);
        Ok(self)
    }

    /// Adds a call that was made. If it gave no response, pass an empty one.
    pub fn add(&mut self, exchange: &Exchange<'_>) {
        self.exchanges.push(self.examine(exchange));
    }

    /// Adds the call for `request`, with the response's body or the error that came instead.
    pub fn add_response(
        &mut self,
        request: &Request,
        response: Result<impl AsRef<[u8]>, impl Display>,
        received_at: OffsetDateTime,
    ) {
        let body = Body::bytes(response.as_ref().map_or(&[][..], AsRef::as_ref));
        let sent = Body::bytes(request.body());
        let mut examined =
            self.examine(&Exchange::new(request.provider().clone(), sent, body, received_at));
        if let (Err(error), Some(fault)) = (response, &mut examined.fault) {
            fault.cause = UnusableCause::CallFailed { error: excerpt(&error.to_string()) };
        }
        self.exchanges.push(examined);
    }

    /// Gives every request that can be made now, or else the verdict at the time `now`.
    ///
    /// # Errors
    ///
    /// If a guard's question is worded neither in the policy nor by [`with_question`](Self::with_question).
    pub fn step(self, now: OffsetDateTime) -> Result<Step<A>, ActionError> {
        self.step_up_to(usize::MAX, now)
    }

    /// [`step`](Self::step) for a host that makes one call at a time: it gives only the first
    /// request, since a veto in its answer makes the others needless.
    ///
    /// # Errors
    ///
    /// See [`step`](Self::step).
    pub fn step_one(self, now: OffsetDateTime) -> Result<Step<A>, ActionError> {
        self.step_up_to(1, now)
    }

    /// Asks through `post` until there is a verdict: see [`Gate::decide`](crate::Gate::decide).
    ///
    /// # Errors
    ///
    /// See [`step`](Self::step).
    pub fn decide<B: AsRef<[u8]>, E: Display>(
        mut self,
        now: OffsetDateTime,
        mut post: impl FnMut(Request) -> Result<B, E>,
    ) -> Result<Verdict<A>, ActionError> {
        loop {
            let requests;
            (self, requests) = match self.step_one(now)? {
                Step::Ask(consultation, requests) => (consultation, requests),
                Step::Done(verdict) => return Ok(verdict),
            };
            for request in requests {
                self.add_response(&request, post(request.clone()), now);
            }
        }
    }

    /// [`decide`](Self::decide) on any async runtime.
    ///
    /// # Errors
    ///
    /// See [`step`](Self::step).
    pub async fn decide_async<B: AsRef<[u8]>, E: Display, F: Future<Output = Result<B, E>>>(
        mut self,
        now: OffsetDateTime,
        mut post: impl FnMut(Request) -> F,
    ) -> Result<Verdict<A>, ActionError> {
        loop {
            let requests;
            (self, requests) = match self.step_one(now)? {
                Step::Ask(consultation, requests) => (consultation, requests),
                Step::Done(verdict) => return Ok(verdict),
            };
            for request in requests {
                let response = post(request.clone()).await;
                self.add_response(&request, response, now);
            }
        }
    }

    fn step_up_to(self, most: usize, now: OffsetDateTime) -> Result<Step<A>, ActionError> {
        let (plan, exchanges) = (&self.plan, &self.exchanges);
        if let Some((_, guard)) =
            plan.guards.iter().enumerate().find(|&(at, _)| self.question(at).is_none())
        {
            let cause =
                "word it in the policy's questions or, if it varies, supply it for this case"
                    .into();
            return Err(ActionError::Question { question: guard.decision.id.to_string(), cause });
        }
        let progress = Progress::new(plan, exchanges);
        let (mut records, mut unusable) = (Vec::new(), Vec::new());
        for (index, exchange) in progress.standing() {
            match exchange.unusable((index, exchanges.len()), plan, now) {
                Some(fault) => unusable.push(fault),
                None => records.extend_from_slice(&exchange.records),
            }
        }
        let answered = plan.each_guard(&records, |guard, answers| {
            (!answers.is_empty()).then(|| GuardRuling::new(guard, answers, now))
        });
        let calls = progress.calls(&answered, &unusable);
        if calls.is_empty() {
            let guards = answered.into_iter().zip(&plan.guards);
            let guards = guards
                .map(|(ruled, guard)| ruled.unwrap_or_else(|| GuardRuling::new(guard, &[], now)));
            let ruling = Ruling::of_guards(plan, self.proposal, guards.collect(), unusable, now);
            return Ok(Step::Done(Verdict::new(self.action, ruling).traced()));
        }
        let requests =
            calls.iter().take(most).map(|call| self.request(call)).collect::<Result<_, _>>()?;
        Ok(Step::Ask(self, requests))
    }

    fn examine(&self, exchange: &Exchange<'_>) -> Examined {
        Examined::new(exchange, &self.plan, &self.proposal, |guard| self.question(guard))
    }

    fn request(&self, call: &Call<'_>) -> Result<Request, ActionError> {
        let worded = |&at: &usize| {
            Some((self.plan.guards.get(at)?.decision.id.as_str(), self.question(at)?))
        };
        Request::new(
            &call.pin.provider,
            &call.pin.model,
            Arc::clone(&self.state),
            call.guards.iter().filter_map(worded),
        )
        .map_err(|error| ActionError::Policy(error.to_string()))
    }

    fn question(&self, guard: usize) -> Option<&Question> {
        self.plan.guards.get(guard)?.question.as_ref().or_else(|| self.supplied.get(&guard))
    }
}

/// Shows nothing of the state, which holds customers' text.
impl<A> fmt::Debug for Consultation<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Consultation"))
            .field("operation", &self.plan.terms.operation())
            .field("subject", &self.proposal.subject)
            .field("exchanges", &self.exchanges.len())
            .finish_non_exhaustive()
    }
}
