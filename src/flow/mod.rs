//! Sends doubtful holds to Flow for a second judgment, with their secrets removed.
//!
//! [`Resolver::resolve`] makes the call. A host with its own HTTP client uses
//! [`Resolver::prepare`] and [`Inquiry::judge`], which do no I/O. Only a hold that [`is_soft`] is
//! sent, and any failure leaves it with a person. `docs/flow.md` has the whole story.
//!
//! ```no_run
//! use curbi_decisions::flow::{Case, Resolver, Settings};
//! use curbi_decisions::{SimpleAction, Verdict};
//! use serde_json::json;
//!
//! # fn second_opinion(verdict: Verdict<SimpleAction>) -> Result<(), Box<dyn std::error::Error>> {
//! let resolver = Resolver::new(Settings::from_env())?;
//! let case = Case::new().evidence(&json!({"carrier": "lost in transit"}));
//! match resolver.resolve(verdict, &case) {
//!     Verdict::Permitted(permit) => println!("pay: {permit}"),
//!     Verdict::Held(hold) => println!("queue: {hold}"),
//! }
//! # Ok(())
//! # }
//! ```

mod brief;
mod case;
mod inquiry;
mod outcome;
mod reply;
mod resolution;
mod service;
mod settings;

pub use ureq::http;

pub use self::case::Case;
pub use self::inquiry::{Inquiry, Prepared};
pub use self::outcome::Outcome;
pub use self::reply::Confidence;
use self::service::Service;
pub use self::service::{CallError, MAX_REPLY_BYTES};
pub use self::settings::{Settings, SettingsError};
use crate::gate::Verdict;
pub use crate::gate::soft::is_soft;
use crate::json::Value;

/// The most arrays and objects inside one another in an action or a reply. Both are stored, and
/// must leave room under the parser's limit for the record, the verdict and the log's entry.
const DEEPEST: usize = 64;

/// Asks Flow about soft holds. Make one and share it between threads: it keeps connections open.
#[derive(Debug, Clone)]
pub struct Resolver {
    settings: Settings,
    service: Service,
}

impl Resolver {
    /// Checks the settings. It makes no connection.
    ///
    /// # Errors
    ///
    /// If there is no key, or the address would expose it.
    pub fn new(settings: Settings) -> Result<Self, SettingsError> {
        Ok(Self { service: Service::new(&settings)?, settings })
    }

    /// Gives a soft hold its second judgment, in one call that blocks until the deadline at most.
    /// Any other verdict comes back as it was, and no connection is made.
    ///
    /// The [`Resolution`](crate::Resolution) in the verdict's ruling says how it went.
    pub fn resolve<A>(&self, verdict: Verdict<A>, case: &Case) -> Verdict<A> {
        match self.prepare(verdict, case) {
            Prepared::Done(verdict) => verdict,
            Prepared::Ask(inquiry) => match self.service.send(inquiry.request()) {
                Ok((status, body)) => inquiry.judge(status, &body),
                Err(error) => inquiry.give_up(&error),
            },
        }
    }

    /// The first half of [`resolve`](Self::resolve), without I/O: decides whether to ask, and
    /// writes the request.
    pub fn prepare<A>(&self, verdict: Verdict<A>, case: &Case) -> Prepared<'_, A> {
        match verdict {
            Verdict::Held(hold) if is_soft(hold.ruling()) => Prepared::new(self, hold, case),
            verdict => Prepared::Done(verdict),
        }
    }
}

fn depth(value: Value<'_>) -> usize {
    let is_container = value.as_array().is_some() || value.as_object().is_some();
    usize::from(is_container) + value.children().map(depth).max().unwrap_or(0)
}
