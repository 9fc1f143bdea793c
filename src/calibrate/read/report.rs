//! What is particular to a report of `curbi eval test` or DecGuard.

use crate::calibrate::rules::Rules;
use crate::data::report::Header;
use crate::data::wording::counted;
use crate::route::{MOST_ROUNDING, reaches};

/// The contract's labels, as the records that a policy judges will name them.
pub(super) fn option_names(report: &Header, rules: &Rules) -> Vec<String> {
    let labels = &report.decision.labels;
    // OpenAI's shape names a score's levels by their labels, and every other by their positions.
    let backend = report.backend.as_ref();
    let counts_levels = rules.decision.is_some()
        && backend.is_some_and(|it| !["decisions", "openai"].contains(&&*it.provider))
        && rules.allowed().all(|level| level.parse().is_ok_and(|at: usize| at < labels.len()));
    let as_sent = |label: &String| {
        let sent = Some(&backend?.details).filter(|sent| sent.question_digest.is_some())?;
        sent.label_map.iter().flatten().find(|(_, mapped)| *mapped == label).map(|(sent, _)| sent)
    };
    match report.decision.kind.as_str() {
        "noul" => vec!["true".into(), "false".into()],
        "score" if counts_levels => (0..labels.len()).map(|at| at.to_string()).collect(),
        _ => labels.iter().map(|label| as_sent(label).unwrap_or(label).clone()).collect(),
    }
}

/// A run with a tighter tolerance than the gate's kept only a message of some answers that the gate
/// acts on. Leaving those out would measure other traffic than the gate's.
pub(super) fn check_errors(errors: &[String]) -> Result<(), String> {
    let total = |message: &String| {
        let (_, rest) = message.split_once("sum to ")?;
        let end = rest.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(rest.len());
        rest[..end].trim_end_matches('.').parse::<f64>().ok()
    };
    let is_near = |total: &f64| reaches(MOST_ROUNDING, (total - 1.0).abs());
    match errors.iter().filter_map(total).filter(is_near).count() {
        0 => Ok(()),
        lost => Err(format!(
            "has only an error for {} with a total such as 0.99, which the gate may act on; set \
             evaluation.probability_tolerance to {MOST_ROUNDING} in the contract, and test again",
            counted(lost, "answer")
        )),
    }
}
