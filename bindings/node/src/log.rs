//! The log. Each call but the first gives a promise.

use curbi_decisions::log::Label;
use curbi_gate_common as common;
use napi::Env;
use napi::bindgen_prelude::Object;
use napi_derive::napi;

use crate::values::{Action, Report, Result, in_background, optional_instant, thrown};

#[napi(object, object_to_js = false)]
pub struct Review {
    pub entry: i64,
    pub by: String,
    pub note: Option<String>,
    pub labels: Vec<(String, String)>,
}

impl Review {
    fn into_parts(self) -> (u64, common::Review) {
        let Self { entry, by, note, labels } = self;
        (entry.cast_unsigned(), common::Review { by, note, labels })
    }
}

#[napi]
pub struct Log(common::Log);

#[napi]
impl Log {
    #[napi(constructor, catch_unwind)]
    pub fn new(location: String, may_start: bool) -> Result<Self> {
        common::Log::open(location.as_ref(), may_start).map(Self).map_err(thrown)
    }

    #[napi]
    pub fn pending<'env>(&self, env: &'env Env, limit: Option<i64>) -> Result<Object<'env>> {
        let log = self.shared();
        in_background(env, move || log.pending(limit.map(count)))
    }

    #[napi]
    pub fn approve<'env>(
        &self,
        env: &'env Env,
        action: Action,
        review: Review,
    ) -> Result<Object<'env>> {
        let (log, (entry, review)) = (self.shared(), review.into_parts());
        in_background(env, move || log.approve(entry, action.into(), review).map(Report::from))
    }

    #[napi]
    pub fn reject<'env>(&self, env: &'env Env, review: Review) -> Result<Object<'env>> {
        let (log, (entry, review)) = (self.shared(), review.into_parts());
        in_background(env, move || log.reject(entry, review))
    }

    #[napi]
    pub fn draw<'env>(
        &self,
        env: &'env Env,
        question: String,
        size: i64,
        since: Option<i64>,
    ) -> Result<Object<'env>> {
        let (log, since) = (self.shared(), optional_instant(since)?);
        in_background(env, move || log.draw(&question, count(size), since))
    }

    #[napi]
    pub fn label<'env>(
        &self,
        env: &'env Env,
        labels: Vec<(i64, String, String)>,
    ) -> Result<Object<'env>> {
        let label = |(entry, question, label): (i64, _, _)| {
            Label::new(entry.cast_unsigned(), question, label)
        };
        let (log, labels) = (self.shared(), labels.into_iter().map(label).collect::<Vec<_>>());
        in_background(env, move || log.label(&labels))
    }

    pub(crate) fn shared(&self) -> common::Log {
        self.0.clone()
    }
}

fn count(number: i64) -> usize {
    number.try_into().unwrap_or(usize::MAX)
}
