//! One row, judged as it is read, so that its probabilities need not be kept.

use compact_str::CompactString;
use sha2::{Digest as _, Sha256};

use crate::calibrate::case::{Case, Label, half};
use crate::calibrate::model::Model;
use crate::calibrate::rules::Rules;
use crate::data::answer::{Answer, stray_column};
use crate::data::{Cell, respelled};
use crate::json::Digest;
use crate::route::{is_distribution, would_act};
use crate::text::shortened;

/// A total further from 1 is no distribution: percentages, or a lost column. Nearer, the router
/// judges it as it would in production.
pub(super) const TOLERANCE: f64 = 0.1;
/// Enough of a mistake's input to recognise it by.
const INPUT_SHOWN: usize = 200;

/// A case, with what is needed to settle its label and `acts` once the whole file is known.
pub(super) struct Entry {
    pub(super) case: Case,
    pub(super) label: Option<GivenLabel>,
    pub(super) is_right: Option<bool>,
    /// How many options it gives a probability.
    pub(super) options: usize,
    pub(super) total: f64,
    pub(super) is_distribution: bool,
    pub(super) is_from_columns: bool,
    /// Whether it acts even if all the probability that is not its own goes to one other option.
    pub(super) acts_at_worst: bool,
    /// What a copy of it shares, if it has an input and no id of its own.
    pub(super) content: Option<u128>,
    pub(super) names: Option<Box<Names>>,
}

pub(super) struct GivenLabel {
    pub(super) text: CompactString,
    pub(super) is_outcome: bool,
    /// Whether it is no label, unless it is an option.
    pub(super) may_be_missing: bool,
}

/// Who answered which question.
pub(super) struct Names {
    pub(super) model: Model,
    pub(super) decision: Option<CompactString>,
}

impl Entry {
    pub(super) fn new(answer: Answer<'_>, rules: &Rules) -> Result<Self, String> {
        let total = answer.total();
        if total > 1.0 + TOLERANCE {
            return Err(wrong_total(total, answer.is_from_columns.then(|| answer.options())));
        }
        let at = selected(&answer)?;
        let (selected, probability) = (&*answer.probabilities[at].0, answer.probabilities[at].1);
        let numbers = answer.probabilities.iter().map(|(_, number)| *number);
        let others = numbers.clone().take(at).chain(numbers.clone().skip(at + 1));
        let worst_rival = others.clone().fold(1.0 - probability, f64::max);
        let decision = rules.decision.as_deref();
        let acts = would_act(decision, selected, probability, others);
        let acts_at_worst = would_act(decision, selected, probability, [worst_rival].into_iter());

        let label = answer.label.map(GivenLabel::new).transpose()?;
        let may_be_wrong =
            label.as_ref().map_or(answer.is_right == Some(false), |label| label.text != selected);
        let input = answer
            .input
            .filter(|_| may_be_wrong)
            .map(|input| shortened(&input.text().unwrap_or(input.raw.into()), INPUT_SHOWN).into());
        let content = answer.input.filter(|_| answer.id.is_empty());
        let content = content.map(|input| content_of(input, &answer));
        let model = Model::new(answer.model.as_deref(), answer.model_version.as_deref());
        let decision = answer.decision.as_deref().map(Into::into);
        Ok(Self {
            label,
            is_right: answer.is_right,
            options: answer.probabilities.len(),
            total,
            is_distribution: is_distribution(numbers),
            is_from_columns: answer.is_from_columns,
            acts_at_worst,
            content,
            names: (model.is_named() || decision.is_some())
                .then(|| Box::new(Names { model, decision })),
            case: Case {
                selected: selected.into(),
                probability,
                label: Label::Missing,
                acts,
                time: answer.time,
                input,
                has_own_id: !answer.id.is_empty(),
                id: answer.id,
            },
        })
    }
}

impl GivenLabel {
    fn new(cell: Cell<'_>) -> Result<Self, String> {
        Ok(Self {
            text: cell.text()?.into(),
            is_outcome: cell.name == "outcome",
            may_be_missing: cell.may_be_missing(),
        })
    }
}

pub(super) fn wrong_total<'a>(
    total: f64,
    columns: Option<impl Iterator<Item = &'a str>>,
) -> String {
    let mend = columns.map(|columns| format!("; {}", stray_column(columns))).unwrap_or_default();
    format!("probabilities sum to {}, not 1{mend}", (total * 1e6).round() / 1e6)
}

/// The position of the most probable option.
fn selected(answer: &Answer<'_>) -> Result<usize, String> {
    let numbers = &answer.probabilities;
    let top =
        (1..numbers.len()).fold(0, |top, at| if numbers[at].1 > numbers[top].1 { at } else { top });
    let Some(claimed) = &answer.selected else { return Ok(top) };
    let claimed = respelled(claimed, answer.options());
    let is_top = |(option, number): &(_, f64)| option == claimed && *number == numbers[top].1;
    let position = numbers.iter().position(is_top);
    position.ok_or_else(|| format!("selected: {claimed:?} is not the most probable"))
}

fn content_of(input: Cell<'_>, answer: &Answer<'_>) -> u128 {
    let mut hasher = Sha256::new();
    match input.text() {
        Ok(text) => hasher.update(&*text),
        // An object is the same input in any order of its members.
        Err(_) => match Digest::of_json(input.raw.as_bytes()) {
            Ok(digest) => hasher.update(digest.as_bytes()),
            Err(_) => hasher.update(input.raw),
        },
    }
    let mut numbers: Vec<_> = answer.probabilities.iter().collect();
    numbers.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    for (option, probability) in numbers {
        hasher.update([0]);
        hasher.update(&**option);
        hasher.update(probability.to_le_bytes());
    }
    half(Digest::finish(hasher))
}
