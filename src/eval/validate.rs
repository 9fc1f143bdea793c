//! Checking everything that a run would use, without a call or a key.

use itertools::Itertools;

use super::backend;
use super::contract::Contract;
use super::dataset::{Dataset, DatasetInfo};
use super::error::Result;
use super::fuzz::paraphrase::Paraphraser;
use super::settings::paraphrase::SourceSettings;
use crate::Printable;

/// Checks what reading a contract leaves until it is used: every backend's settings, and the
/// paraphrase source. It gives a summary of the contract and of `dataset`, in lines of text.
///
/// # Errors
///
/// The first fault found.
pub fn validate(contract: &Contract, dataset: Option<&Dataset>) -> Result<String> {
    let Contract { path, decision, backends, gates, properties, production, policy, .. } = contract;
    backend::validate(contract)?;
    match properties.paraphrase_source() {
        // Opening that would need its key.
        None | Some(Ok(SourceSettings::Chat(_))) => {}
        Some(source) => drop(Paraphraser::open(source, contract)?),
    }
    let mut dataset = dataset.iter().map(|dataset| {
        let DatasetInfo { path, n_cases, n_labeled, .. } = &dataset.info;
        format!("{}: {n_cases} cases, {n_labeled} labeled", path.iter().format(""))
    });
    let (keys, segment_gates) = (production.segments.join(", "), &production.segment_gates);
    let by_segment =
        if keys.is_empty() { keys } else { format!("; by segment ({keys}), {segment_gates}") };
    let lines = [
        ("decision", decision.to_string()),
        ("backends", backends.iter().map(|(name, b)| format!("{name}={}", b.provider)).join(", ")),
        ("dataset", dataset.join("")),
        ("gates", gates.to_string()),
        ("properties", properties.enabled().map(|property| property.name).join(", ")),
        ("production", format!("{}{by_segment}", production.gates)),
        ("policy", policy.iter().map(|policy| format!("{} routes", policy.routes.len())).join("")),
        ("hash", contract.hash()),
    ];
    let lines = lines.iter().map(|(name, line)| {
        format!("\n    {name:10}  {}", Printable(if line.is_empty() { "none" } else { line }))
    });
    Ok(format!("OK  {}{}", Printable(path.display()), lines.format("")))
}
