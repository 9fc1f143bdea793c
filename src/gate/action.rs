//! What a host is about to do.

/// Something that a host is about to do.
///
/// Implement it for a type that holds everything the deed needs, and let the function that does the
/// deed take a [`Permit`](crate::Permit) of that type. Derive the operation from the fields where
/// they matter, so that a large refund cannot pass as a small one.
///
/// ```
/// struct Refund { order: String, cents: u64 }
///
/// impl curbi_decisions::Action for Refund {
///     fn operation(&self) -> &str {
///         if self.cents > 50_000 { "billing.refund.large" } else { "billing.refund" }
///     }
///
///     fn subject(&self) -> &str {
///         &self.order
///     }
/// }
/// ```
pub trait Action {
    /// The operation, as the policy names it.
    fn operation(&self) -> &str;

    /// What it is done to, such as an order's id. It must not be blank.
    fn subject(&self) -> &str;
}

/// An [`Action`] of two strings, for hosts that want no type of their own.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct SimpleAction {
    operation: smol_str::SmolStr,
    subject: smol_str::SmolStr,
}

impl SimpleAction {
    /// The action of doing `operation` to `subject`.
    #[inline]
    pub fn new(operation: impl AsRef<str>, subject: impl AsRef<str>) -> Self {
        Self { operation: operation.as_ref().into(), subject: subject.as_ref().into() }
    }
}

impl Action for SimpleAction {
    #[inline]
    fn operation(&self) -> &str {
        &self.operation
    }

    #[inline]
    fn subject(&self) -> &str {
        &self.subject
    }
}
