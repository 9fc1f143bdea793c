//! Mistakes in a policy that compiles. A gate is loaded through these same checks.

mod certificate;
mod decisions;
mod questions;
mod section;

use std::fmt::{self, Display};

use time::OffsetDateTime;

use super::{Gate, GateError};
use crate::json::{JsonError, JsonErrorKind, Value};
use crate::policy::{self, Policy, PolicyError};
use crate::text::{Printable, suggestion};
use crate::word::words;

/// Finds mistakes in a policy that compiles, errors first. `now` dates its calibrations.
///
/// # Errors
///
/// If the policy does not compile.
///
/// # Examples
///
/// ```
/// use curbi_decisions::{Severity, lint};
///
/// let policy = r#"{"decisions": {"spam": {"allowed": ["true"], "act_at": 0.9}}}"#;
/// let found = lint(policy, time::macros::datetime!(2027-01-02 09:30 UTC))?;
/// assert_eq!(found[0].severity(), Severity::Warning);
/// assert!(found[0].message().starts_with("decisions.spam: guards nothing"));
/// # Ok::<(), curbi_decisions::PolicyError>(())
/// ```
pub fn lint(json: impl AsRef<[u8]>, now: OffsetDateTime) -> Result<Vec<Lint>, PolicyError> {
    match load(json.as_ref(), Some(now)) {
        Ok((_, lints)) | Err(GateError::Lint(lints)) => Ok(lints),
        Err(GateError::Policy(error)) => Err(error),
    }
}

words! {
    /// How much a mistake in a policy matters.
    pub enum Severity {
        /// It could let a wrong action through, so a gate does not load the policy.
        Error = "error",
        /// It is probably not what the author meant.
        Warning = "warning",
    }
}

/// A mistake in a policy, and how to mend it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Lint {
    severity: Severity,
    message: String,
}

impl Lint {
    fn new(severity: Severity, place: impl Display, what: impl Display) -> Self {
        Self { severity, message: Printable(format_args!("{place}: {what}")).to_string() }
    }

    /// `found` is what the parser says about it.
    pub(crate) fn repeated_key(found: impl Display) -> Self {
        Self::new(Severity::Error, "policy", format_args!("a key is repeated ({found}); keep one"))
    }

    /// How much it matters.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// Where it is, what is wrong and how to mend it, on one line that is safe to print.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl Display for Lint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.severity, self.message)
    }
}

/// Compiles a policy and looks for errors; given a time, for warnings too. The gate is sound only
/// if no error was found.
pub(super) fn load(
    json: &[u8],
    now: Option<OffsetDateTime>,
) -> Result<(Gate, Vec<Lint>), GateError> {
    let document =
        policy::parse(json).map_err(|error| match error.json_error().map(JsonError::kind) {
            Some(kind @ JsonErrorKind::DuplicateMember { .. }) => {
                let place = error.hint().unwrap_or_default();
                GateError::Lint(vec![Lint::repeated_key(format_args!("{kind}, {place}"))])
            }
            _ => GateError::Policy(error),
        })?;
    let mut found = Lints::default();
    let root = document.root();
    let policy = Policy::compile(root)?;

    found.unknown_members(Severity::Error, "policy", root, &["questions", "decisions", "gate"]);
    let questions = questions::read(&policy, root.get("questions"), &mut found);
    let section = section::read(&policy, root.get("gate"), &mut found);
    decisions::check(&policy, &questions, root, now, &mut found);

    found.0.retain(|lint| now.is_some() || lint.severity == Severity::Error);
    found.0.sort_by_key(Lint::severity);
    Ok((Gate { policy, questions, section }, found.0))
}

#[derive(Default)]
struct Lints(Vec<Lint>);

impl Lints {
    /// A suggestion reads every name in the policy, so only the first findings get one.
    const MOST_SUGGESTIONS: usize = 50;

    fn add(&mut self, severity: Severity, place: impl Display, what: impl Display) {
        self.0.push(Lint::new(severity, place, what));
    }

    fn error(&mut self, place: impl Display, what: impl Display) {
        self.add(Severity::Error, place, what);
    }

    fn warning(&mut self, place: impl Display, what: impl Display) {
        self.add(Severity::Warning, place, what);
    }

    /// The name that was probably meant, or else `advice`.
    fn mend<'a>(
        &self,
        given: &str,
        known: impl IntoIterator<Item = &'a str>,
        advice: &str,
    ) -> String {
        let suggested = (self.0.len() < Self::MOST_SUGGESTIONS).then(|| suggestion(given, known));
        suggested.flatten().unwrap_or_else(|| advice.to_owned())
    }

    fn unknown_members(
        &mut self,
        severity: Severity,
        place: impl Display,
        of: Value<'_>,
        known: &[&str],
    ) {
        for (key, _) in of.members().filter(|(key, _)| !known.contains(key)) {
            let advice = format!("remove it, or use {}", known.join(", "));
            let mend = self.mend(key, known.iter().copied(), &advice);
            self.add(severity, &place, format_args!("unknown member \"{key}\"; {mend}"));
        }
    }
}
