//! Checking everything that a run would use, without a call or a key.

use std::fmt;

use itertools::Itertools;

use super::contract::Contract;
use super::dataset::Dataset;
use super::error::Result;
use crate::Printable;

/// A contract in which nothing is wrong. It displays as a summary of what it sets.
#[derive(Debug, Clone, Copy)]
pub struct Validated<'a> {
    contract: &'a Contract,
    dataset: Option<&'a Dataset>,
}

/// Checks what reading a contract leaves until it is used: every backend's settings, and the
/// paraphrase source. `dataset` is only described.
///
/// # Errors
///
/// The first fault found.
pub fn validate<'a>(contract: &'a Contract, dataset: Option<&'a Dataset>) -> Result<Validated<'a>> {
    if let Some(fault) = contract.backends.values().find_map(|backend| backend.fault()) {
        return Err(contract.fault(fault));
    }
    if let Some(source) = contract.properties.paraphrase_source() {
        source.validate(contract)?;
    }
    Ok(Validated { contract, dataset })
}

impl fmt::Display for Validated<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Contract { path, decision, backends, gates, properties, production, policy, .. } =
            self.contract;
        let dataset = self.dataset.map(|Dataset { info, .. }| {
            let path = info.path.as_deref().unwrap_or_default();
            format!("{path}: {} cases, {} labeled", info.n_cases, info.n_labeled)
        });
        let (keys, segment_gates) = (production.segments.join(", "), &production.segment_gates);
        let by_segment = format!("; by segment ({keys}), {segment_gates}");
        let lines = [
            ("decision", decision.to_string()),
            (
                "backends",
                backends.iter().map(|(name, b)| format!("{name}={}", b.provider)).join(", "),
            ),
            ("dataset", dataset.unwrap_or_default()),
            ("gates", gates.to_string()),
            ("properties", properties.enabled().map(|property| property.name).join(", ")),
            (
                "production",
                production.gates.to_string() + if keys.is_empty() { "" } else { &by_segment },
            ),
            (
                "policy",
                policy.iter().map(|policy| format!("{} routes", policy.routes.len())).join(""),
            ),
            ("hash", self.contract.hash()),
        ];
        write!(f, "OK  {}", Printable(path.display()))?;
        lines.iter().try_for_each(|(name, line)| {
            write!(f, "\n    {name:10}  {}", Printable(if line.is_empty() { "none" } else { line }))
        })
    }
}
