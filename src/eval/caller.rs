//! The one way in which a backend is asked: paced, timed, checked, remembered and stoppable.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::Instant;

use smallvec::smallvec;

use super::answer::{Answer, Distribution, Origin, Outcome};
use super::backend::{Backend, BackendInfo, Reply, Request, Shown};
use super::contract::Contract;
use super::decision::{Decision, Probabilities};
use super::error::{CallError, CallErrorKind, Error, Fatal, Result};
use super::metrics::MOST_CONCURRENCY;
use super::parallel::{self, lock};
use super::render::Each;
use super::session::{Progress, Session};
use super::value::{Input, json_text};

/// What the time of a stage goes on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Work {
    Computing,
    Waiting,
}

pub(crate) struct Caller<'a> {
    backend: &'a Backend,
    pub(crate) session: &'a Session,
    pub(crate) decision: &'a Decision,
    tolerance: f64,
    concurrency: usize,
    plain: Box<[Shown]>,
    /// Why no further call can succeed.
    fatal: OnceLock<CallError>,
    /// The model versions and the upstream providers that replies have named.
    served: Mutex<[BTreeSet<String>; 2]>,
}

impl<'a> Caller<'a> {
    pub(crate) fn new(
        contract: &'a Contract,
        backend: &'a Backend,
        session: &'a Session,
        concurrency: Option<usize>,
    ) -> Self {
        let evaluation = &contract.evaluation;
        Self {
            backend,
            session,
            decision: &contract.decision,
            tolerance: evaluation.probability_tolerance,
            concurrency: concurrency
                .unwrap_or(evaluation.max_concurrency)
                .clamp(1, MOST_CONCURRENCY),
            plain: Shown::plain(&contract.decision),
            fatal: OnceLock::new(),
            served: Mutex::default(),
        }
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
            Some(CallError { ends_run: Some(Fatal::KeyRefused), .. }) => {
                Err(Error::KeyRefused { name: self.backend.info.name.clone() })
            }
            Some(error) => Err(self.fault(&error.message)),
            None if self.session.is_stopped() => Err(Error::Interrupted),
            None => Ok(()),
        }
    }

    pub(crate) fn fault(&self, fault: impl std::fmt::Display) -> Error {
        Error::backend(&self.backend.info.name, fault)
    }

    /// Asks about `input`, with the labels as `shown` or else as the contract has them. The outer
    /// error ends the run; the inner one is this case's.
    pub(crate) fn ask(&self, id: &str, input: &Input, shown: Option<&[Shown]>) -> Result<Outcome> {
        self.check_running()?;
        let (decision, shown) = (self.decision, shown.unwrap_or(&self.plain));
        let is_stopped = || self.check_running().is_err();
        let request = Request { id, input, decision, shown, is_stopped: &is_stopped };
        let call = || {
            let start = Instant::now();
            let reply = self.backend.model.decide(&request);
            (reply, start.elapsed().as_secs_f64() * 1000.0)
        };
        let (reply, latency_ms) = match &self.backend.identity {
            None => call(),
            Some(identity) => {
                let labels = Each(shown.iter().map(|shown| (&shown.text, shown.label)));
                let question = (identity, decision, id, input, labels);
                self.session.remember(&question, call, |(reply, _)| {
                    reply.as_ref().err().is_none_or(|error| error.kind == CallErrorKind::Refused)
                })
            }
        };
        match reply {
            Ok(reply) => Ok(self.answer(reply, shown, latency_ms).map_err(CallError::invalid)),
            Err(error) => {
                if error.ends_run.is_some() {
                    self.fatal.get_or_init(|| error.clone());
                }
                // A call that gave up because the run was stopped has not failed.
                self.check_running().map(|()| Err(error))
            }
        }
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
        let distribution = Distribution::new(probabilities, self.tolerance)?;
        Ok(Answer { distribution, latency_ms, origin })
    }

    fn observe(&self, origin: &Origin) {
        if self.backend.is_aliased {
            let upstream = origin.metadata.get("upstream_provider").map(json_text::string);
            let [models, providers] = &mut *lock(&self.served);
            models.extend(origin.model_version.clone());
            providers.extend(upstream.and_then(Result::ok).map(String::from));
        }
    }

    /// The backend's description, with what its replies have revealed so far.
    pub(crate) fn backend_info(&self) -> BackendInfo {
        let mut info = self.backend.info.clone();
        let served = lock(&self.served);
        if served[0].len() == 1 {
            info.model_version = served[0].first().cloned();
        }
        for (detail, names) in ["served_models", "upstream_providers"].into_iter().zip(&*served) {
            if !names.is_empty() {
                info = info.detail(detail, Vec::from_iter(names.clone()));
            }
        }
        info
    }
}
