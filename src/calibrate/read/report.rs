//! The answers in a report of `curbi eval test` or DecGuard.

use crate::calibrate::model::Model;
use crate::calibrate::row::{Date, Given, Origin, Row};
use crate::calibrate::rules::Rules;
use crate::eval::read::{Rows, Text};
use crate::eval::{Answer, Case, DecisionType, Error, Report, parallel};

pub(super) fn rows(text: &Text, hash: String, rules: &Rules) -> Result<(Rows<Row>, usize), Error> {
    let report = Report::from_text(text)?;
    let created_at =
        Date::parse("created_at", &report.created_at).map_err(|fault| report.fault(fault))?;
    let options = options(&report, rules);
    let options: Vec<_> = options.iter().map(String::as_str).collect();
    let row = |(case, answer): (&Case, &Answer)| {
        let (name, version) = report.results_context().model(answer);
        let given = Given {
            id: case.id.clone(),
            options: &options,
            probabilities: answer.distribution().probabilities().into(),
            expected: case.expected.map(|label| options[label]),
            origin: Origin {
                model: Model { name: name.map(Into::into), version: version.map(Into::into) },
                decision: Some(report.decision().name().into()),
                timestamp: Some(created_at.clone()),
            },
            ..Given::default()
        };
        let row = given.judge(rules).map_err(|fault| report.fault(format!("{}: {fault}", case.id)));
        row.map(|row| row.with_input(|| Some(case.input.text())))
    };
    let answered = report.results().filter_map(|(case, answer)| Some((case, answer.ok()?)));
    let answered = answered.collect::<Vec<_>>().into_iter();
    let items = parallel::map(answered, parallel::cores(), parallel::BATCH, row)?;
    let unanswered = report.cases.len() - items.len();
    Ok((Rows { path: text.path.clone(), hash, items, lines: Vec::new() }, unanswered))
}

/// The contract's labels, as the records that a policy judges will name them.
fn options(report: &Report, rules: &Rules) -> Vec<String> {
    let labels = report.decision().labels();
    // OpenAI's shape names a score's levels by their labels, and every other by their positions.
    let counts_levels = rules.decision.is_some()
        && report.backend.provider != "decisions"
        && rules.allowed().all(|level| level.parse().is_ok_and(|at: usize| at < labels.len()));
    match report.decision().kind() {
        DecisionType::Noul => vec!["true".into(), "false".into()],
        DecisionType::Score if counts_levels => {
            (0..labels.len()).map(|at| at.to_string()).collect()
        }
        _ => labels.map(str::to_owned).collect(),
    }
}
