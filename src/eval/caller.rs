//! The one way in which a backend is asked: paced, timed, checked, remembered and stoppable.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::Instant;

use smallvec::smallvec;

use super::answer::{Answer, BackendInfo, CallResult, Distribution, Origin};
use super::backend::Backend;
use super::backend::model::{Reply, Request, Shown, Void};
use super::contract::Contract;
use super::decguard::json_text;
use super::decision::{DecisionSpec, Probabilities};
use super::error::{CallError, CallErrorKind, Error, Result, Scope};
use super::json::{self, Each};
use super::session::{Progress, Session};
use super::settings::evaluation::{Evaluation, MOST_CONCURRENCY};
use super::value::Input;
use crate::Digest;
use crate::data::parallel::{self, lock};
use crate::route::{MOST_ROUNDING, is_distribution};

/// This many calls in a row that nobody serves are an outage.
const OUTAGE: usize = 20;

/// What the time of a stage goes on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Work {
    Computing,
    Waiting,
}

pub(crate) struct Caller<'a> {
    backend: &'a Backend,
    pub(crate) session: &'a Session,
    pub(crate) decision: &'a DecisionSpec,
    evaluation: &'a Evaluation,
    concurrency: usize,
    plain: Box<[Shown]>,
    /// Why no further call can succeed.
    fatal: OnceLock<String>,
    /// How many calls have gone unserved since one was last served.
    unserved: AtomicUsize,
    /// The model versions and the upstream providers that replies have named.
    served: Mutex<[BTreeSet<String>; 2]>,
}

impl<'a> Caller<'a> {
    /// Lets `work` ask `backend`, and gives its result with what the replies said of the backend.
    /// However `work` ends, answers that turn out to be for other cases are then made void.
    pub(crate) fn scope<T>(
        contract: &'a Contract,
        backend: &'a Backend,
        session: &'a Session,
        concurrency: Option<usize>,
        work: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<(T, BackendInfo)> {
        let evaluation = &contract.evaluation;
        let caller = Self {
            backend,
            session,
            decision: &contract.decision,
            evaluation,
            concurrency: concurrency
                .unwrap_or(*evaluation.max_concurrency)
                .clamp(1, MOST_CONCURRENCY),
            plain: Shown::plain(&contract.decision),
            fatal: OnceLock::new(),
            unserved: AtomicUsize::new(0),
            served: Mutex::default(),
        };
        let result = work(&caller);
        if let Some(Void { keys, cause }) = backend.model.finish() {
            keys.into_iter().try_for_each(|key| session.save(key, None))?;
            return Err(caller.fault(cause));
        }
        Ok((result?, caller.backend_info()))
    }

    /// What asking this backend spends its time on.
    pub(crate) fn work(&self) -> Work {
        if self.backend.identity.is_some() { Work::Waiting } else { Work::Computing }
    }

    /// Maps `items` in order, as many at once as suits the `work`, and reports progress.
    pub(crate) fn each<I: Send, T: Send>(
        &self,
        stage: &'static str,
        work: Work,
        items: impl ExactSizeIterator<Item = I> + Send,
        map: impl Fn(I) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let (workers, batch) = match work {
            Work::Computing => (parallel::cores().min(self.concurrency), parallel::BATCH),
            Work::Waiting => (self.concurrency, 1),
        };
        let (total, done) = (items.len(), AtomicUsize::new(0));
        self.session.report(Progress { stage, done: 0, total });
        parallel::map(items.enumerate(), workers, batch, |(index, item)| {
            self.check_running()?;
            let mapped = map(item)?;
            if index % batch == 0 {
                let done = total.min(done.fetch_add(batch, Ordering::Relaxed) + batch);
                self.session.report(Progress { stage, done, total });
            }
            Ok(mapped)
        })
    }

    fn check_running(&self) -> Result<()> {
        match self.fatal.get() {
            Some(cause) => Err(self.fault(cause)),
            None if self.session.is_stopped() => Err(Error::Interrupted),
            None => Ok(()),
        }
    }

    pub(crate) fn fault(&self, fault: impl std::fmt::Display) -> Error {
        Error::backend(&self.backend.info.name, fault)
    }

    /// Asks about `input`, with the labels as `shown` or else as the contract has them. The outer
    /// error ends the run; the inner one is this case's.
    pub(crate) fn ask(
        &self,
        id: &str,
        input: &Input,
        shown: Option<&[Shown]>,
    ) -> Result<CallResult> {
        self.check_running()?;
        let (decision, shown) = (self.decision, shown.unwrap_or(&self.plain));
        let is_stopped = || self.check_running().is_err();
        let key = self.backend.identity.as_ref().map(|identity| {
            let labels = Each(shown.iter().map(|shown| (&shown.text, shown.label)));
            Digest::of_bytes(json::text(&(identity, decision, id, input, labels)).as_bytes())
        });
        let request = Request { id, input, decision, shown, key, is_stopped: &is_stopped };
        let call = || {
            let start = Instant::now();
            let reply = self.backend.model.decide(&request);
            if let Some(key) = key {
                self.watch(key, reply.as_ref().err());
            }
            (reply, start.elapsed().as_secs_f64() * 1000.0)
        };
        let (reply, latency_ms) = match key {
            None => call(),
            Some(key) => self.session.reuse_or(key, call, |(reply, _)| {
                reply.as_ref().err().is_none_or(|error| error.kind == CallErrorKind::Refused)
            })?,
        };
        match reply {
            Ok(reply) => Ok(self.answer(reply, shown, latency_ms).map_err(|fault| {
                self.session.note_failed_call();
                CallError::invalid(fault)
            })),
            // A call that gave up because the run was stopped has not failed.
            Err(error) => self.check_running().map(|()| Err(error)),
        }
    }

    /// Stops the run once the calls so far show that the rest would be sent in vain.
    fn watch(&self, key: Digest, error: Option<&CallError>) {
        let cause = match error.map(|error| (error.scope, &error.message)) {
            None | Some((Scope::Case, _)) => return self.unserved.store(0, Ordering::Relaxed),
            // Otherwise a stretch of cases that always fail would stop every resumed run.
            Some((Scope::MaybeRun, _)) if self.session.failed_before(key) => return,
            Some((Scope::MaybeRun, message)) => {
                if self.unserved.fetch_add(1, Ordering::Relaxed) + 1 < OUTAGE {
                    return;
                }
                format!("{OUTAGE} calls in a row failed, the last with {message}")
            }
            Some((Scope::Run, message)) => message.clone(),
        };
        self.fatal.get_or_init(|| cause);
    }

    fn answer(&self, reply: Reply, shown: &[Shown], latency_ms: f64) -> Result<Answer, String> {
        let Reply { probabilities: given, mut origin } = reply;
        if let Some(origin) = &mut origin {
            origin.model = origin.model.take().or_else(|| self.backend.info.model.clone());
            self.observe(origin);
        }
        if given.len() != shown.len() {
            return Err(format!("{} probabilities for {} labels", given.len(), shown.len()));
        }
        let mut probabilities: Probabilities = smallvec![0.0; shown.len()];
        for (shown, probability) in shown.iter().zip(given) {
            probabilities[shown.label] = probability;
        }
        let is_rounded = self.backend.is_vendor
            && self.evaluation.probability_tolerance.is_none()
            && is_distribution(probabilities.iter().copied());
        let tolerance = if is_rounded { MOST_ROUNDING } else { self.evaluation.tolerance() };
        let distribution = Distribution::new(probabilities, tolerance)?;
        Ok(Answer { distribution, latency_ms, origin })
    }

    fn observe(&self, origin: &Origin) {
        if self.backend.is_vendor {
            let upstream = origin.metadata.get("upstream_provider").and_then(json_text::string);
            let [models, providers] = &mut *lock(&self.served);
            models.extend(origin.model_version.clone());
            providers.extend(upstream.map(String::from));
        }
    }

    /// The backend's description, with what its replies have revealed so far.
    fn backend_info(&self) -> BackendInfo {
        let mut info = self.backend.info.clone();
        let served = lock(&self.served);
        if served[0].len() == 1 {
            info.model_version = served[0].first().cloned();
        }
        for (detail, names) in ["served_models", "upstream_providers"].into_iter().zip(&*served) {
            if !names.is_empty() {
                info.details.insert(detail.into(), names.iter().cloned().collect());
            }
        }
        info
    }
}
