//! The gate, and what goes into and comes out of it.

use curbi_decisions::{Body, Provider, Timestamp};
use curbi_gate_common::{self as common, Judged, Kind};
use napi::Env;
use napi::bindgen_prelude::{Either, Object, Uint8ArraySlice};
use napi_derive::napi;

use crate::log::Log;
use crate::values::{
    Action, Report, Result, in_background, instant, optional_instant, promise, thrown,
};

/// A file's path, or else JSON text.
#[napi(object, object_to_js = false)]
pub struct Policy {
    pub is_file: bool,
    pub text: String,
}

impl From<Policy> for common::Policy {
    fn from(Policy { is_file, text }: Policy) -> Self {
        if is_file { Self::File(text.into()) } else { Self::Json(text) }
    }
}

#[napi(catch_unwind)]
pub fn lint(policy: Policy, now: Option<i64>) -> Result<String> {
    common::Policy::from(policy).lint(optional_instant(now)?).map_err(thrown)
}

#[napi(catch_unwind)]
pub fn lint_async(env: &Env, policy: Policy, now: Option<i64>) -> Result<Object<'_>> {
    let now = optional_instant(now)?;
    in_background(env, move || common::Policy::from(policy).lint(now))
}

/// The provider, the request, the response, and when that arrived.
type Exchange<'env> = (String, Uint8ArraySlice<'env>, Uint8ArraySlice<'env>, Either<i64, String>);

#[napi]
pub struct Gate(common::Gate);

#[napi]
impl Gate {
    #[napi(constructor, catch_unwind)]
    pub fn new(policy: Policy, log: Option<&Log>) -> Result<Self> {
        common::Gate::new(&policy.into(), log.map(Log::shared)).map(Self).map_err(thrown)
    }

    #[napi]
    pub fn operations(&self) -> Vec<String> {
        self.0.operations()
    }

    #[napi(catch_unwind)]
    pub fn authorize(
        &self,
        action: Action,
        exchanges: Vec<Exchange<'_>>,
        now: Option<i64>,
    ) -> Result<Report> {
        wait(self.judge(action, &exchanges, now)?)
    }

    #[napi(catch_unwind)]
    pub fn authorize_async<'env>(
        &self,
        env: &'env Env,
        action: Action,
        exchanges: Vec<Exchange<'_>>,
        now: Option<i64>,
    ) -> Result<Object<'env>> {
        when_logged(env, self.judge(action, &exchanges, now)?)
    }

    #[napi(catch_unwind)]
    pub fn consult(
        &self,
        action: Action,
        state: String,
        questions: Vec<(String, String)>,
        now: Option<i64>,
    ) -> Result<Asking> {
        let now = optional_instant(now)?;
        self.0.consult(action.into(), &state, &questions, now).map(Asking).map_err(thrown)
    }

    fn judge(&self, action: Action, given: &[Exchange<'_>], now: Option<i64>) -> Result<Judged> {
        let exchanges = given.iter().map(exchange).collect::<Result<Vec<_>>>()?;
        self.0.authorize(action.into(), &exchanges, optional_instant(now)?).map_err(thrown)
    }
}

fn exchange<'a>(given: &'a Exchange<'_>) -> Result<curbi_decisions::Exchange<'a>> {
    let (provider, request, response, received_at) = given;
    let received_at: Timestamp = match received_at {
        Either::A(millis) => instant(*millis)?.into(),
        Either::B(text) => text
            .parse()
            .map_err(|error| thrown(Kind::Input.error(format_args!("receivedAt: {error}"))))?,
    };
    let (request, response) = (Body::bytes(&**request), Body::bytes(&**response));
    Ok(curbi_decisions::Exchange::new(Provider::new(provider), request, response, received_at))
}

fn wait(judged: Judged) -> Result<Report> {
    judged.wait().map(Report::from).map_err(thrown)
}

fn when_logged(env: &Env, judged: Judged) -> Result<Object<'_>> {
    let (promise, settle) = promise(env)?;
    judged.when_logged(|logged| settle(logged.map(Report::from)));
    Ok(promise)
}

#[napi]
pub struct Asking(common::Asking);

#[napi]
impl Asking {
    #[napi]
    pub fn request(&self) -> Option<Request> {
        self.0.request().map(Request)
    }

    #[napi(catch_unwind)]
    pub fn add_response(&mut self, response: &[u8]) -> Result<()> {
        self.0.add(Ok(response)).map_err(thrown)
    }

    #[napi(catch_unwind)]
    pub fn add_failure(&mut self, error: String) -> Result<()> {
        self.0.add(Err(&error)).map_err(thrown)
    }

    #[napi(catch_unwind)]
    pub fn finish(&mut self) -> Result<Report> {
        wait(self.0.finish().map_err(thrown)?)
    }

    #[napi(catch_unwind)]
    pub fn finish_async<'env>(&mut self, env: &'env Env) -> Result<Object<'env>> {
        when_logged(env, self.0.finish().map_err(thrown)?)
    }
}

#[napi]
pub struct Request(curbi_decisions::Request);

#[napi]
impl Request {
    #[napi(getter)]
    pub fn provider(&self) -> &str {
        self.0.provider().as_str()
    }

    #[napi(getter)]
    pub fn model(&self) -> &str {
        self.0.model()
    }

    #[napi(getter)]
    pub fn body(&self) -> &str {
        self.0.body()
    }

    #[napi(getter)]
    pub fn state(&self) -> &str {
        self.0.state()
    }

    #[napi(catch_unwind)]
    pub fn answer(&self, model: String, probabilities: String) -> Result<String> {
        common::answer(&self.0, &model, probabilities).map_err(thrown)
    }
}
