//! What a host is about to do.

use serde::{Serialize, Serializer, ser};
use smol_str::SmolStr;

use super::{ActionError, Arguments};

/// Something that a host is about to do.
///
/// Implement it for a type that holds everything the deed needs, and let the function that does the
/// deed take a [`Permit`](crate::Permit) of that type. The fields that it serializes are its
/// **arguments**: the model must have been asked about each, under the same name, beside the
/// subject. `#[serde(skip)]` leaves one out.
///
/// ```
/// #[derive(serde::Serialize)]
/// struct Refund { order_id: String, cents: u64 }
///
/// impl curbi_decisions::Action for Refund {
///     fn operation(&self) -> &str {
///         if self.cents > 50_000 { "billing.refund.large" } else { "billing.refund" }
///     }
///
///     fn subject(&self) -> &str {
///         &self.order_id
///     }
/// }
/// ```
pub trait Action: Serialize {
    /// The operation, as the policy names it.
    fn operation(&self) -> &str;

    /// What it is done to, such as an order's id. It must not be blank.
    fn subject(&self) -> &str;

    /// Lets [`SimpleAction`] keep numbers that serde cannot carry. No other type can override it,
    /// since none can name what it returns.
    #[doc(hidden)]
    fn to_arguments(&self) -> Result<Arguments, ActionError> {
        Arguments::of(self)
    }
}

/// An [`Action`] for hosts that want no type of their own.
///
/// ```
/// use curbi_decisions::SimpleAction;
///
/// let refund = SimpleAction::new("billing.refund", "A-1").with_arguments(&serde_json::json!({"cents": 2499}));
/// assert_eq!(refund.arguments_json(), Some(r#"{"cents":2499}"#));
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct SimpleAction {
    operation: SmolStr,
    subject: SmolStr,
    /// An error waits here for the gate to report it.
    arguments: Result<Arguments, ActionError>,
}

impl SimpleAction {
    /// The action of doing `operation` to `subject`, with no arguments.
    #[inline]
    pub fn new(operation: impl AsRef<str>, subject: impl AsRef<str>) -> Self {
        let (operation, subject) = (operation.as_ref().into(), subject.as_ref().into());
        Self { operation, subject, arguments: Ok(Arguments::default()) }
    }

    /// Sets everything else that the deed uses, as a value that serializes to an object.
    #[must_use]
    pub fn with_arguments(self, arguments: &(impl Serialize + ?Sized)) -> Self {
        Self { arguments: Arguments::of(arguments), ..self }
    }

    /// Sets the arguments from the JSON text of an object, whose numbers may have any precision.
    #[must_use]
    pub fn with_arguments_json(self, json: impl Into<Vec<u8>>) -> Self {
        Self { arguments: Arguments::parse(json.into()), ..self }
    }

    /// The arguments as JSON text, unless they are no JSON object.
    pub fn arguments_json(&self) -> Option<&str> {
        self.arguments.as_ref().ok().map(Arguments::text)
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

    #[inline]
    fn to_arguments(&self) -> Result<Arguments, ActionError> {
        self.arguments.clone()
    }
}

/// Its arguments, as for any action.
impl Serialize for SimpleAction {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.arguments.as_ref().map_err(ser::Error::custom)?.serialize(serializer)
    }
}
