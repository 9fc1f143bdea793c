//! What a gate found, apart from the host's action.

use std::sync::Arc;

use foldhash::HashSet;
use smol_str::SmolStr;
use time::OffsetDateTime;

use super::{
    Arguments, GuardRuling, HoldReason, Judge, Logged, Objections, OverLimit, Plan, Resolution,
    Terms, Timestamp, Unusable,
};
use crate::json::{Digest, Each, Json, Listed, Verbatim, Writer, members, serde_through_json};
use crate::receipt::Receipt;
use crate::record::Record;
use crate::word::words;

words! {
    /// What the host should do now.
    pub enum Next {
        /// Act.
        Proceed = "proceed",
        /// An exchange was unusable, so call the model again. An outage is never a final refusal.
        AskAgain = "ask_again",
        /// Do not act: a sure answer says no, or the policy denies what is unsure.
        Refuse = "refuse",
        /// Let a person decide.
        AskPerson = "ask_person",
        /// Ask the next model of a consensus, and come back with all the exchanges.
        AskModel = "ask_model",
    }
}

/// All that a gate found about one action. `Display` explains it in a sentence that is safe to print.
///
/// It is a report, and authorizes nothing: only a [`Permit`](crate::Permit) does.
#[derive(Debug, Clone)]
pub struct Ruling {
    plan: Arc<Plan>,
    proposal: Proposal,
    now: OffsetDateTime,
    next: Next,
    guards: Vec<GuardRuling>,
    unusable: Vec<Unusable>,
    resolution: Option<Box<Resolution>>,
    logged: Option<Box<Logged>>,
}

/// What is to be done under a plan's operation.
#[derive(Debug, Clone)]
pub(crate) struct Proposal {
    pub(crate) subject: SmolStr,
    /// All of them or, from a log, those that were disclosed.
    pub(crate) arguments: Arguments,
    /// From a log, the digest of them all.
    pub(crate) logged_digest: Option<Box<Digest>>,
    pub(crate) over_limit: Vec<OverLimit>,
}

impl Ruling {
    /// The one way to rule: routes every guard over the `records` of the usable exchanges.
    #[inline]
    pub(crate) fn new(
        plan: &Arc<Plan>,
        proposal: Proposal,
        records: &[Record],
        unusable: Vec<Unusable>,
        now: OffsetDateTime,
    ) -> Self {
        let guards =
            plan.each_guard(records, |guard, answers| GuardRuling::new(guard, answers, now));
        Self::of_guards(plan, proposal, guards, unusable, now)
    }

    /// The same, for one who has routed the plan's guards already.
    #[inline]
    pub(super) fn of_guards(
        plan: &Arc<Plan>,
        proposal: Proposal,
        guards: Vec<GuardRuling>,
        unusable: Vec<Unusable>,
        now: OffsetDateTime,
    ) -> Self {
        let mut ruling = Self {
            plan: Arc::clone(plan),
            proposal,
            now,
            next: Next::Refuse,
            guards,
            unusable,
            resolution: None,
            logged: None,
        };
        ruling.next = ruling.first_that_applies();
        ruling
    }

    #[inline]
    fn first_that_applies(&self) -> Next {
        let demands = |next| self.guards.iter().any(|guard| guard.next() == next);
        if self.unusable.is_empty() {
            let held = [Next::Refuse, Next::AskPerson, Next::AskModel]
                .into_iter()
                .find(|&next| demands(next));
            match held {
                Some(next) => next,
                None if self.guards.is_empty() => Next::Refuse,
                None if self.proposal.over_limit.is_empty() => Next::Proceed,
                None => Next::AskPerson,
            }
        } else if self.vetoes().next().is_some() {
            Next::Refuse
        } else if self.unusable.iter().all(Unusable::is_cut_short) {
            Next::AskPerson
        } else {
            Next::AskAgain
        }
    }

    /// The guards that refuse whatever the unusable exchanges would have said, so that an outage
    /// elsewhere cannot hide them.
    pub(super) fn vetoes(&self) -> impl Iterator<Item = &GuardRuling> + Clone {
        let asked = self.unusable.iter().map(|exchange| exchange.asked.as_ref());
        let asked: Option<HashSet<_>> =
            asked.collect::<Option<Vec<_>>>().map(|all| all.into_iter().flatten().collect());
        self.guards.iter().filter(move |guard| {
            let is_complete =
                asked.as_ref().is_some_and(|asked| !asked.contains(&guard.guard.decision.id));
            guard.is_contradicted()
                || (guard.next() == Next::Refuse && !guard.records().is_empty() && is_complete)
        })
    }

    /// The action's operation.
    pub fn operation(&self) -> &str {
        self.plan.terms.operation()
    }

    /// The action's subject.
    pub fn subject(&self) -> &str {
        &self.proposal.subject
    }

    /// A digest of all the action's arguments. Two actions share it if the gate takes them for the
    /// same: `2500` and `2.5e3` are, and so are a null argument and an absent one.
    pub fn arguments_digest(&self) -> Digest {
        let Proposal { subject, arguments, logged_digest, .. } = &self.proposal;
        logged_digest
            .as_deref()
            .copied()
            .unwrap_or_else(|| self.terms().arguments_digest(subject, arguments))
    }

    /// The JSON object of the arguments that the policy's `disclose` names.
    pub fn disclosed_arguments(&self) -> String {
        self.terms().disclosed(&self.proposal.arguments)
    }

    /// A digest of the policy's `gate` entries that it ran under.
    pub fn gate_digest(&self) -> Digest {
        self.terms().digest()
    }

    /// The time at which it was judged.
    pub fn now(&self) -> OffsetDateTime {
        self.now
    }

    /// The last moment at which all its answers are within `max_answer_age_seconds`.
    /// After a person's approval, that time counts from the approval.
    pub fn fresh_until(&self) -> OffsetDateTime {
        if let Some(Judge::Person { at, .. }) = self.resolution().map(Resolution::judge) {
            return self.terms().fresh_until(*at);
        }
        let records = self.guards.iter().flat_map(GuardRuling::records);
        let oldest = records.filter_map(Record::received_instant).min();
        oldest.map_or(self.now, |oldest| self.terms().fresh_until(oldest))
    }

    /// What the host should do now.
    pub fn next(&self) -> Next {
        self.next
    }

    /// Why the gate or a log held the action, each reason once. A resolution may have permitted it even so.
    pub fn reasons(&self) -> Vec<HoldReason> {
        // That a guard has no record is no news when an exchange was unusable.
        let guards = self
            .guards
            .iter()
            .filter(|guard| self.unusable.is_empty() || !guard.records().is_empty());
        let guards = guards.map(|guard| (guard.routing().reasons(), guard.is_contradicted()));
        HoldReason::all_of(guards, &self.unusable, !self.over_limit().is_empty(), self.objections())
    }

    /// What each guard found: those that the operation requires, then those of what it includes.
    pub fn guards(&self) -> &[GuardRuling] {
        &self.guards
    }

    /// One receipt for each guard.
    pub fn receipts(&self) -> impl ExactSizeIterator<Item = &Receipt> {
        self.guards.iter().map(GuardRuling::receipt)
    }

    /// The exchanges that could not be used. The guards were routed over the others' records.
    pub fn unusable(&self) -> &[Unusable] {
        &self.unusable
    }

    /// The first of the [`unusable`](Self::unusable) exchanges that asking again could mend, or else the first.
    pub fn error(&self) -> Option<&Unusable> {
        self.unusable.iter().min_by_key(|exchange| exchange.is_cut_short())
    }

    /// The arguments that are outside `at_most`.
    pub fn over_limit(&self) -> &[OverLimit] {
        &self.proposal.over_limit
    }

    /// The second judgment, if one was sought.
    pub fn resolution(&self) -> Option<&Resolution> {
        self.resolution.as_deref()
    }

    /// Its number in a log, once it has been logged. A hold is reviewed by that number.
    pub fn entry(&self) -> Option<u64> {
        self.logged.as_ref().map(|logged| logged.entry)
    }

    /// The entry under which a log has permitted the same thing before.
    pub fn earlier_permit(&self) -> Option<u64> {
        self.objections()?.earlier_permit
    }

    /// The entry under which a person has rejected the same thing.
    pub fn earlier_rejection(&self) -> Option<u64> {
        self.objections()?.earlier_rejection
    }

    /// All of it as JSON, as serde gives it too. It has no argument that is not disclosed.
    pub fn to_json(&self) -> String {
        self.to_text()
    }

    pub(crate) fn terms(&self) -> &Terms {
        &self.plan.terms
    }

    pub(super) fn objections(&self) -> Option<&Objections> {
        self.logged.as_ref().map(|logged| &logged.objections)
    }

    /// The digest by which a log finds a repeat, unless that is the arguments' own.
    #[cfg(feature = "log")]
    pub(crate) fn repeat_digest(&self) -> Option<Digest> {
        super::terms::repeat_digest(self.subject(), &self.proposal.arguments)
    }

    #[cfg(feature = "log")]
    pub(crate) fn plan(&self) -> &Arc<Plan> {
        &self.plan
    }

    /// Applies what a log has made of it.
    #[cfg(feature = "log")]
    pub(crate) fn record(&mut self, logged: Logged) {
        self.next = logged.objections.applied_to(self.next);
        self.logged = Some(Box::new(logged));
    }

    /// Applies a second judgment.
    #[cfg_attr(not(feature = "flow"), allow(dead_code, reason = "judges come with features"))]
    pub(super) fn settle(&mut self, resolution: Resolution) {
        self.next = resolution.settlement.next();
        self.resolution = Some(Box::new(resolution));
    }
}

impl Json for Ruling {
    fn write(&self, out: &mut Writer) {
        let (now, disclosed) = (Timestamp::from(self.now), self.disclosed_arguments());
        let questions = self.guards.iter().map(|guard| (guard.question(), guard.question_digest()));
        members!(out, {
            "operation": self.operation(),
            "subject": self.subject(),
            "arguments": Verbatim(&disclosed),
            "arguments_digest": self.arguments_digest(),
            "gate_digest": self.gate_digest(),
            "question_digests": Listed(questions.clone()),
            "now": now.as_str(),
            "permitted": self.next == Next::Proceed,
            "next": self.next,
            "reasons": Each(self.reasons().into_iter().map(HoldReason::as_str)),
            "decisions": Each(&self.guards),
            "resolution": self.resolution(),
            "explanation": self.to_string(),
            "error": self.error().map(ToString::to_string),
            "entry": self.entry().map(|entry| entry as f64),
        });
    }
}

serde_through_json!(Ruling);
