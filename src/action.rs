//! Whether a result authorizes an operation.

use std::ops::Deref;

use serde::{Deserialize, Serialize};

use crate::json::{Each, Json, Writer, members};
use crate::policy::{Decision, DecisionError, Policy};
use crate::route::{Outcome, Routing};
use crate::word::words;

/// Finds what stands between a result and an operation. No findings means: go ahead.
///
/// An operation that the decision does not map has no findings either, so a misspelt one passes.
/// A [`Gate`](crate::Gate) refuses those.
///
/// # Errors
///
/// If the policy has no decision for `question`, or `result` was routed under another.
///
/// # Examples
///
/// ```
/// use curbi_decisions::*;
///
/// let policy = compile_decision_policy(
///     r#"{"decisions": {"spam": {"allowed": ["true"], "act_at": 0.9, "operations": {"true": "mail.delete"}}}}"#,
/// )?;
/// let unanswered = route(&policy, "spam", &[], None)?;
/// let findings = check_action(&policy, "spam", &unanswered, "mail.delete")?;
/// assert_eq!(findings[0].rule(), Rule::NotActed);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn check_action(
    policy: &Policy,
    question: &str,
    result: &Routing,
    operation: &str,
) -> Result<Findings, DecisionError> {
    let decision = policy.decision(question)?;
    result.check_decision(decision)?;
    Ok(Finding::against(decision, result, operation).into_iter().collect())
}

words! {
    /// The rule by which an operation is not authorized.
    #[non_exhaustive]
    pub enum Rule {
        /// The answer is not good enough to act on.
        NotActed = "decision:not_acted",
        /// The answer is sure, and selects an option that does not authorize the operation.
        Contradicted = "decision:contradicted",
    }
}

/// One reason why an operation is not authorized.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    rule: Rule,
    why: String,
}

impl Finding {
    /// `result` was routed under `decision`.
    #[inline]
    pub(crate) fn against(decision: &Decision, result: &Routing, operation: &str) -> Option<Self> {
        let needs = decision.options_for(operation);
        needs.clone().next()?;
        let (id, outcome) = (decision.id.as_str(), result.outcome());
        let selected = result.selected().unwrap_or_default();
        if outcome != Outcome::Act {
            let why = [
                "Decision ",
                id,
                " was not acted (",
                outcome.as_str(),
                "); ",
                operation,
                " needs an acted decision.",
            ];
            Some(Self { rule: Rule::NotActed, why: why.concat() })
        } else if needs.clone().any(|option| Some(option) == result.selected()) {
            None
        } else {
            let needs = needs.collect::<Vec<_>>().join("\" or \"");
            let why =
                format!("Decision {id} selected \"{selected}\"; {operation} needs \"{needs}\".");
            Some(Self { rule: Rule::Contradicted, why })
        }
    }

    /// The rule that applies.
    pub fn rule(&self) -> Rule {
        self.rule
    }

    /// The adapter's sentence about it.
    pub fn why(&self) -> &str {
        &self.why
    }
}

impl Json for Finding {
    fn write(&self, out: &mut Writer) {
        members!(out, { "rule": self.rule, "why": self.why });
    }
}

/// What [`check_action`] found: a list that the compiler will not let you drop unread.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
#[must_use = "the operation is authorized only if this is empty"]
pub struct Findings(Vec<Finding>);

impl Findings {
    /// The findings as the JavaScript adapter writes them, byte for byte.
    pub fn to_json(&self) -> String {
        self.to_text()
    }
}

impl Deref for Findings {
    type Target = [Finding];

    fn deref(&self) -> &[Finding] {
        &self.0
    }
}

impl FromIterator<Finding> for Findings {
    #[inline]
    fn from_iter<I: IntoIterator<Item = Finding>>(findings: I) -> Self {
        Self(findings.into_iter().collect())
    }
}

impl<'f> IntoIterator for &'f Findings {
    type Item = &'f Finding;
    type IntoIter = std::slice::Iter<'f, Finding>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl Json for Findings {
    fn write(&self, out: &mut Writer) {
        Each(&self.0).write(out);
    }
}
