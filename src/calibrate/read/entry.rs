//! One row, judged as it is read, so that its probabilities need not be kept.

use compact_str::CompactString;
use sha2::{Digest as _, Sha256};

use crate::calibrate::case::{Case, Label, half};
use crate::calibrate::model::Model;
use crate::calibrate::rules::Rules;
use crate::data::answer::Answer;
use crate::data::{Cell, respelled, text_of};
use crate::json::{Digest, Json};
use crate::route::{is_distribution, would_act};
use crate::text::shortened;

/// A total further from 1 is no distribution: percentages, or a lost column. Nearer, the router
/// judges it as it would in production.
pub(super) const TOLERANCE: f64 = 0.1;
/// Enough of a mistake's input to recognise it by.
const INPUT_SHOWN: usize = 200;

/// A case, with what is needed to settle its label and `acts` once the whole file is known.
#[expect(clippy::struct_excessive_bools, reason = "each is a finding of its own")]
pub(super) struct Entry {
    /// Its label is as the file spells it.
    pub(super) case: Case,
    /// Whether that is from `outcome`, not `expected`.
    pub(super) is_outcome: bool,
    /// Whether that is no label, unless it is an option.
    pub(super) may_be_missing: bool,
    pub(super) is_right: Option<bool>,
    /// How many options it gives a probability.
    pub(super) options: usize,
    pub(super) total: f64,
    pub(super) is_distribution: bool,
    pub(super) is_from_columns: bool,
    /// Whether it acts even if all the probability that is not its own goes to one other option.
    pub(super) acts_at_worst: bool,
    pub(super) context: Option<Box<Context>>,
}

/// What many files do not say: who answered which question, about what.
#[derive(Default, PartialEq)]
pub(super) struct Context {
    pub(super) model: Model,
    pub(super) decision: Option<CompactString>,
    /// What a copy of the row shares, if it has an input and no id of its own.
    pub(super) content: Option<u128>,
}

impl Entry {
    pub(super) fn new(answer: &Answer<'_>, rules: &Rules) -> Result<Self, String> {
        let total = answer.total();
        if total > 1.0 + TOLERANCE {
            return Err(wrong_total(total) + &answer.hint());
        }
        let at = selected(answer)?;
        let (selected, probability) = answer.probabilities[at];
        let numbers = answer.probabilities.iter().map(|(_, number)| *number);
        let others = numbers.clone().take(at).chain(numbers.clone().skip(at + 1));
        let worst_rival = others.clone().fold(1.0 - probability, f64::max);
        let decision = rules.decision.as_deref();
        let acts = would_act(decision, selected, probability, others);
        let acts_at_worst = would_act(decision, selected, probability, [worst_rival].into_iter());

        let label = text_of(answer.label)?;
        let may_be_wrong = label.map_or(answer.is_right == Some(false), |label| label != selected);
        let input = answer.input.filter(|_| may_be_wrong);
        let context = Context {
            model: Model::new(answer.model, answer.model_version),
            decision: answer.decision.map(Into::into),
            content: answer.input.filter(|_| answer.id.is_empty()).map(|it| content(it, answer)),
        };
        Ok(Self {
            case: Case {
                id: answer.id.into(),
                has_own_id: !answer.id.is_empty(),
                selected: selected.into(),
                probability,
                label: label.map_or(Label::Missing, |label| Label::Other(label.into())),
                acts,
                time: answer.time,
                input: input.map(|input| shortened(&input.shown(), INPUT_SHOWN).into()),
            },
            is_outcome: answer.label.is_some_and(|label| label.name == "outcome"),
            may_be_missing: answer.label.is_some_and(Cell::may_be_missing),
            is_right: answer.is_right,
            options: answer.probabilities.len(),
            total,
            is_distribution: is_distribution(numbers),
            is_from_columns: answer.is_from_columns,
            acts_at_worst,
            context: (context != Context::default()).then(|| context.into()),
        })
    }
}

pub(super) fn wrong_total(total: f64) -> String {
    format!("probabilities sum to {}, not 1", (total * 1e6).round() / 1e6)
}

/// The position of the most probable option.
fn selected(answer: &Answer<'_>) -> Result<usize, String> {
    let numbers = &answer.probabilities;
    let top =
        (1..numbers.len()).fold(0, |top, at| if numbers[at].1 > numbers[top].1 { at } else { top });
    let Some(claimed) = answer.selected else { return Ok(top) };
    let claimed = respelled(claimed, answer.options());
    let is_top = |(option, number): &(_, f64)| *option == claimed && *number == numbers[top].1;
    let position = numbers.iter().position(is_top);
    position.ok_or_else(|| format!("selected: {claimed:?} is not the most probable"))
}

fn content(input: &Cell<'_>, answer: &Answer<'_>) -> u128 {
    let mut hasher = Sha256::new();
    match input.text() {
        Ok(text) => hasher.update(text),
        // An object is the same input in any order of its members.
        Err(_) => hasher.update(input.value().canonical_digest().as_bytes()),
    }
    let mut numbers: Vec<_> = answer.probabilities.iter().collect();
    numbers.sort_unstable_by(|a, b| a.0.cmp(b.0));
    for (option, probability) in numbers {
        hasher.update([0]);
        hasher.update(option);
        hasher.update(probability.to_le_bytes());
    }
    half(Digest::finish(hasher))
}
