//! Errors, times and promises, as JavaScript has them.

use curbi_decisions::SimpleAction;
use curbi_gate_common::{self as common, Kind};
use napi::bindgen_prelude::{Object, ToNapiValue};
use napi::{Env, JsError};
use napi_derive::napi;
use time::{OffsetDateTime, SignedDuration};

/// An error's `code` is the name of the class that it is thrown as.
pub type Result<T> = napi::Result<T, &'static str>;

pub fn thrown(error: impl Into<common::Error>) -> napi::Error<&'static str> {
    let error = error.into();
    napi::Error::new(error.kind.class(), error.message)
}

#[napi(object, object_to_js = false)]
pub struct Action {
    pub operation: String,
    pub subject: String,
    pub arguments: Option<String>,
}

impl From<Action> for SimpleAction {
    fn from(action: Action) -> Self {
        common::action(&action.operation, &action.subject, action.arguments)
    }
}

#[napi(object, object_from_js = false)]
pub struct Report {
    pub next: &'static str,
    pub reasons: Vec<&'static str>,
    pub fresh_until: f64,
    pub reply: String,
}

impl From<common::Report> for Report {
    fn from(common::Report { next, reasons, fresh_until, reply }: common::Report) -> Self {
        Self { next, reasons, fresh_until, reply }
    }
}

/// A `Date`'s milliseconds since 1970.
pub fn instant(millis: i64) -> Result<OffsetDateTime> {
    let instant = OffsetDateTime::UNIX_EPOCH.checked_add(SignedDuration::milliseconds(millis));
    instant.ok_or_else(|| thrown(Kind::Input.error("a Date is beyond the year 9999")))
}

pub fn optional_instant(millis: Option<i64>) -> Result<Option<OffsetDateTime>> {
    millis.map(instant).transpose()
}

/// Settles a promise, from any thread.
pub type Settle<T> = Box<dyn FnOnce(common::Result<T>) + Send>;

/// A promise, and the function that settles it.
pub fn promise<T: ToNapiValue + Send + 'static>(env: &Env) -> Result<(Object<'_>, Settle<T>)> {
    let (deferred, promise) =
        env.create_deferred().map_err(|error| napi::Error::new("CurbiError", &error.reason))?;
    let settle = move |outcome: common::Result<T>| {
        deferred.resolve(move |env| {
            outcome.map_err(|error| JsError::from(thrown(error)).into_unknown(env).into())
        });
    };
    Ok((promise, Box::new(settle)))
}

/// Does a rare job that blocks. It gets a thread of its own, since a draw may read a log for minutes,
/// and Node's few pooled threads also serve its files and name look-ups.
pub fn in_background<T: ToNapiValue + Send + 'static>(
    env: &Env,
    job: impl FnOnce() -> common::Result<T> + Send + 'static,
) -> Result<Object<'_>> {
    let (promise, settle) = promise(env)?;
    let run = move || {
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(job));
        settle(
            outcome
                .unwrap_or_else(|_| Err(Kind::Log.error("a bug in curbi-gate stopped the call"))),
        );
    };
    std::thread::Builder::new().spawn(run).map_err(|error| thrown(Kind::Log.error(error)))?;
    Ok(promise)
}
