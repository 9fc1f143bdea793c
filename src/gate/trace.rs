//! A span for each verdict, with the `tracing` feature.

use super::{Ruling, Verdict};

impl<A> Verdict<A> {
    #[inline]
    pub(crate) fn traced(self) -> Self {
        self.ruling().trace();
        self
    }
}

impl Ruling {
    /// Records it in a span. The subject, the arguments and the explanation are left out,
    /// since any of them may be a customer's text.
    #[inline]
    #[cfg_attr(
        not(feature = "tracing"),
        expect(clippy::unused_self, reason = "it then does nothing")
    )]
    pub(super) fn trace(&self) {
        #[cfg(feature = "tracing")]
        {
            use crate::text::separated;

            let receipts = self.guards().iter().map(|guard| guard.receipt().digest());
            let span = tracing::info_span!(
                "verdict",
                operation = self.operation(),
                next = self.next().as_str(),
                reasons = %separated(self.reasons(), ","),
                receipts = %separated(receipts, ","),
            );
            // Subscribers that print only events would show nothing of an empty span.
            tracing::info!(parent: &span, permitted = self.next() == super::Next::Proceed);
        }
    }
}
