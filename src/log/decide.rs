//! Asking the models, and logging the verdict.

use std::fmt::Display;

use serde::Serialize;
use time::OffsetDateTime;

use super::{Log, LogError};
use crate::ask::Request;
use crate::gate::{Action, Gate, Verdict};

impl Log {
    /// [`Gate::decide`], whose verdict is then logged as by [`authorize`](Self::authorize). No lock is
    /// held during the calls.
    ///
    /// # Errors
    ///
    /// If the gate cannot ask about the action, or the entry cannot be written. Nothing may then be done.
    pub fn decide<A: Action, B: AsRef<[u8]>, E: Display>(
        &self,
        gate: &Gate,
        action: A,
        state: &(impl Serialize + ?Sized),
        now: OffsetDateTime,
        post: impl FnMut(Request) -> Result<B, E>,
    ) -> Result<Verdict<A>, LogError> {
        self.submit(gate.decide(action, state, now, post)?).wait()
    }

    /// [`decide`](Self::decide) on any async runtime. The future borrows nothing, so it can be spawned.
    ///
    /// # Errors
    ///
    /// See [`decide`](Self::decide).
    pub fn decide_async<A, S, P, F, B, E>(
        &self,
        gate: &Gate,
        action: A,
        state: &S,
        now: OffsetDateTime,
        post: P,
    ) -> impl Future<Output = Result<Verdict<A>, LogError>> + use<A, S, P, F, B, E>
    where
        A: Action,
        S: Serialize + ?Sized,
        P: FnMut(Request) -> F,
        F: Future<Output = Result<B, E>>,
        B: AsRef<[u8]>,
        E: Display,
    {
        let (log, verdict) = (self.clone(), gate.decide_async(action, state, now, post));
        async move {
            let pending = log.submit(verdict.await?);
            pending.await
        }
    }
}
