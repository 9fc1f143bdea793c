//! A hold that waits for Flow's reply.

use std::fmt::Display;

use super::brief::{Brief, Unsent, redacted_action};
use super::http::Request;
use super::reply::FlowReply;
use super::resolution::Attempt;
use super::{CallError, Case, Resolver};
use crate::gate::{Hold, Verdict};
use crate::json::Digest;

/// What [`Resolver::prepare`] makes of a verdict.
#[derive(Debug)]
#[must_use]
pub enum Prepared<'r, A> {
    /// Send its request to Flow.
    Ask(Inquiry<'r, A>),
    /// Send nothing. Either it is no soft hold, and is unchanged, or its case cannot be sent, and
    /// its resolution says why.
    Done(Verdict<A>),
}

/// A soft hold together with the request that asks about it.
///
/// It owns the hold, and one reply uses it up, so a reply settles the hold that it was asked about
/// and no other:
///
/// ```compile_fail,E0382
/// # use curbi_decisions::flow::Inquiry;
/// fn twice(inquiry: Inquiry<'_, ()>, reply: &[u8]) {
///     let _ = [inquiry.judge(200, reply), inquiry.judge(200, reply)];
/// }
/// ```
#[derive(Debug)]
#[must_use = "it holds the action until it is judged, or fails"]
pub struct Inquiry<'r, A> {
    resolver: &'r Resolver,
    attempt: Attempt<A>,
    brief: Brief,
}

impl<'r, A> Prepared<'r, A> {
    pub(super) fn new(resolver: &'r Resolver, hold: Hold<A>, case: &Case) -> Self {
        let mut attempt =
            Attempt { hold, clock_lead: case.clock_lead, action: None, request_digest: None };
        if let Some(end) = attempt.stale_since() {
            return Self::Done(attempt.failed(&Unsent::Stale(end)));
        }
        let ruling = attempt.hold.ruling();
        let brief = redacted_action(resolver, ruling, case)
            .and_then(|action| Brief::new(resolver, ruling, attempt.action.insert(action), case));
        match brief {
            Ok(brief) => {
                attempt.request_digest = Some(Digest::of_bytes(brief.body.as_bytes()));
                Self::Ask(Inquiry { resolver, attempt, brief })
            }
            Err(unsent) => Self::Done(attempt.failed(&unsent)),
        }
    }
}

impl<A> Inquiry<'_, A> {
    /// The request, whose key is marked as sensitive.
    ///
    /// Send it once, with a deadline for the whole call. Follow no redirect, and read no more than
    /// [`MAX_REPLY_BYTES`](super::MAX_REPLY_BYTES).
    pub fn request(&self) -> Request<String> {
        let service = &self.resolver.service;
        service.request(&service.judge, &self.brief.identity, self.brief.body.clone())
    }

    /// Settles the hold by the reply to [`request`](Self::request), whatever its status.
    pub fn judge(self, status: u16, body: &[u8]) -> Verdict<A> {
        let Resolver { settings, service } = self.resolver;
        let document = match service.answer(status, body) {
            Ok(document) => document,
            Err(error) => return self.give_up(&error),
        };
        match FlowReply::read(document.root()) {
            Ok(reply) => self.attempt.judged(reply, &settings.accept_act_confidence),
            Err(error) => self.give_up(&error),
        }
    }

    /// Leaves the hold with a person, because no reply came.
    pub fn fail(self, cause: impl Display) -> Verdict<A> {
        let error = self.resolver.service.unreachable(&cause.to_string());
        self.give_up(&error)
    }

    pub(super) fn give_up(self, error: &CallError) -> Verdict<A> {
        self.attempt.failed(error)
    }
}
