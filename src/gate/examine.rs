//! Turns one exchange into records, unless it cannot be used for this action.

use smol_str::SmolStr;
use time::OffsetDateTime;

use super::binding::Binding;
use super::{Exchange, Plan, Proposal, Unusable, UnusableCause};
use crate::ask::{Question, Sent};
use crate::json::Value;
use crate::normalize::{self, Parsed, Parts, unwrap_cloudflare};
use crate::record::Record;

/// An exchange of which all but the age has been checked. Its age depends on when it is ruled on.
#[derive(Debug)]
pub(super) struct Examined {
    received_at: OffsetDateTime,
    pub(super) records: Vec<Record>,
    pub(super) fault: Option<Box<Fault>>,
}

/// What is wrong with an exchange, and whom it was for.
#[derive(Debug)]
pub(super) struct Fault {
    pub(super) cause: UnusableCause,
    pub(super) model: Option<SmolStr>,
    /// The guards that it asked, unless its request cannot be read.
    pub(super) asked: Option<Vec<SmolStr>>,
}

impl Fault {
    #[cold]
    fn new(cause: UnusableCause, sent: Option<Sent<'_>>, plan: &Plan) -> Self {
        let asked = sent.filter(|sent| sent.has_questions()).map(|sent| {
            let mut asked = Vec::new();
            let Ok(()) = sent.each_question::<std::convert::Infallible>(|id, _| {
                asked.extend(plan.position(id).map(|_| SmolStr::new(id)));
                Ok(())
            });
            asked
        });
        Self { cause, model: sent.and_then(Sent::model), asked }
    }
}

impl Examined {
    /// `wording` gives the question of the guard at a position.
    #[inline]
    pub(super) fn new<'q>(
        exchange: &Exchange<'_>,
        plan: &Plan,
        proposal: &Proposal,
        wording: impl Fn(usize) -> Option<&'q Question>,
    ) -> Self {
        let received_at = exchange.received_at.instant();
        let failed = |cause, sent| Self {
            received_at,
            records: Vec::new(),
            fault: Some(Box::new(Fault::new(cause, sent, plan))),
        };
        let request = match Parts::for_the_gate().request(&exchange.request) {
            Ok(request) => request,
            Err(error) => return failed(UnusableCause::Malformed(error), None),
        };
        let sent = Sent::new(&exchange.provider, request.root());
        match records(exchange, (&request, sent), plan, proposal, wording) {
            Ok(records) => Self { received_at, records, fault: None },
            Err(cause) => failed(cause, Some(sent)),
        }
    }

    /// The fault of a call that gave no answers, and so may be made again.
    pub(super) fn failure(&self) -> Option<&Fault> {
        let is_failure = |fault: &&Fault| {
            matches!(fault.cause, UnusableCause::Malformed(_) | UnusableCause::CallFailed { .. })
        };
        self.fault.as_deref().filter(is_failure)
    }

    /// Why it cannot be used `now`: the first cause in the order of [`UnusableCause`]. It stands at
    /// `index` among the host's exchanges.
    #[inline]
    pub(super) fn unusable(
        &self,
        (index, among): (usize, usize),
        plan: &Plan,
        now: OffsetDateTime,
    ) -> Option<Unusable> {
        let aged = plan.terms.check_age(self.received_at, now).err();
        if aged.is_none() && self.fault.is_none() {
            return None;
        }
        let (cause, asked) = if let Some(fault) = &self.fault {
            let cause =
                aged.filter(|_| self.failure().is_none()).unwrap_or_else(|| fault.cause.clone());
            (cause, fault.asked.clone())
        } else {
            let asked = self
                .records
                .iter()
                .map(Record::question_id)
                .filter(|id| plan.position(id).is_some());
            (aged?, Some(asked.map(SmolStr::new).collect()))
        };
        Some(Unusable::new(index, among, cause, asked))
    }
}

#[inline]
fn records<'q>(
    exchange: &Exchange<'_>,
    (request, sent): (&Parsed<'_>, Sent<'_>),
    plan: &Plan,
    proposal: &Proposal,
    wording: impl Fn(usize) -> Option<&'q Question>,
) -> Result<Vec<Record>, UnusableCause> {
    let Exchange { provider, response, received_at, .. } = exchange;
    let response = Parts::for_the_gate().response(response).map_err(UnusableCause::Malformed)?;
    let received_at = Some(received_at.as_str());
    let records =
        normalize::records(sent.shape(), provider.clone(), request, &response, received_at)
            .map_err(UnusableCause::Malformed)?;

    Binding::new(plan, proposal).check(sent)?;
    sent.each_question(|id, asked| {
        match plan.position(id).and_then(&wording).and_then(|it| it.difference(asked, sent.layout))
        {
            Some(difference) => {
                Err(UnusableCause::OtherWording { question: id.into(), difference })
            }
            None => Ok(()),
        }
    })?;
    let is_rigged = |record: &&Record| {
        record.option_count() == 1 && plan.position(record.question_id()).is_some()
    };
    if let Some(rigged) = records.iter().find(is_rigged) {
        return Err(UnusableCause::SingleOption { question: rigged.question_id().into() });
    }
    records.iter().try_for_each(|record| plan.check_version(record))?;
    let response = response.root();
    let inner = response.get("result").and_then(|_| unwrap_cloudflare(response));
    let mut usages = [Some(response), inner].into_iter().flatten().filter_map(|it| it.get("usage"));
    if usages.any(|usage| was_cut_short(usage, plan)) {
        return Err(UnusableCause::CutShort);
    }
    Ok(records)
}

/// Whether the server says that it did not read all of the input. Servers differ, so any value but
/// a plain no counts as yes.
fn was_cut_short(usage: Value<'_>, plan: &Plan) -> bool {
    let says_yes = |flag: Value<'_>| {
        !flag.is_null() && flag.as_bool() != Some(false) && flag.as_f64() != Some(0.0)
    };
    let names_a_guard = |listed: Value<'_>| match listed.as_array() {
        Some(ids) => ids.iter().any(|id| id.as_str().is_none_or(|id| plan.position(id).is_some())),
        None if listed.as_object().is_some() => {
            listed.members().any(|(id, _)| plan.position(id).is_some())
        }
        None => says_yes(listed),
    };
    usage.get("truncated").is_some_and(says_yes)
        || usage.get("truncated_questions").is_some_and(names_a_guard)
}
