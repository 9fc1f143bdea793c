//! A span for each verdict, with the `tracing` feature.

use super::Verdict;

impl<A> Verdict<A> {
    /// Records the verdict in a span. The subject, the arguments and the explanation are left out,
    /// since any of them may be a customer's text.
    #[inline]
    pub(crate) fn traced(self) -> Self {
        #[cfg(feature = "tracing")]
        {
            use crate::text::separated;

            let ruling = self.ruling();
            let receipts = ruling.guards().iter().map(|guard| guard.receipt().digest());
            let span = tracing::info_span!(
                "verdict",
                operation = ruling.operation(),
                next = ruling.next().as_str(),
                reasons = %separated(ruling.reasons(), ","),
                receipts = %separated(receipts, ","),
            );
            // Subscribers that print only events would show nothing of an empty span.
            tracing::info!(parent: &span, permitted = self.is_permitted());
        }
        self
    }
}
