//! One answer, checked and judged as it is read, so that its probabilities need not be kept.

use compact_str::CompactString;

use super::model::Model;
use super::rules::Rules;
use super::wording::{excerpt, listed};
use crate::eval::answer::Distribution;
use crate::eval::decision::Probabilities;
use crate::eval::production::record::parse_timestamp;
use crate::gate::Timestamp;
use crate::policy::date;
use crate::text::{did_you_mean, nearest};

/// A total further from 1 is no distribution: percentages, or a lost column. Nearer, the router
/// judges it as it would in production. This is the most that an evaluation may tolerate.
const TOLERANCE: f64 = 0.1;
/// Enough of a mistake's input to recognise it by.
const INPUT_SHOWN: usize = 200;

#[derive(Debug, Clone)]
pub(crate) struct Row {
    pub(crate) id: CompactString,
    /// The most probable option.
    pub(crate) selected: CompactString,
    pub(crate) probability: f64,
    pub(super) label: Label,
    /// Its group, if it acts for one at some threshold.
    pub(super) group: Option<usize>,
    pub(super) origin: Option<Box<Origin>>,
    /// The start of the input, of a mistake only.
    pub(crate) input: Option<Box<str>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Label {
    Unknown,
    Selected,
    Other(CompactString),
    /// The answer is wrong, and nobody has said which option is right.
    NotSelected,
}

/// Who answered, what question, and when.
#[derive(Debug, Clone, Default)]
pub(super) struct Origin {
    pub(super) model: Model,
    pub(super) decision: Option<CompactString>,
    pub(super) timestamp: Option<Date>,
}

/// A time, spelled so that a policy accepts it.
#[derive(Debug, Clone)]
pub(super) struct Date {
    pub(super) millis: f64,
    pub(super) text: CompactString,
}

impl Date {
    /// Reads the `member` that holds it.
    pub(super) fn parse(member: &str, text: &str) -> Result<Self, String> {
        let as_spelled = |text: &str| Some(Self { millis: date::parse(text)?, text: text.into() });
        let respelled = || as_spelled(Timestamp::from(parse_timestamp(text)?).as_str());
        as_spelled(text).or_else(respelled).ok_or_else(|| {
            format!("{member}: {text:?} is not a date such as 2027-01-02 or 2027-01-02T09:30:00Z")
        })
    }
}

/// A row as any form of data gives it.
#[derive(Default)]
pub(super) struct Given<'a> {
    pub(super) id: CompactString,
    /// All different.
    pub(super) options: &'a [&'a str],
    pub(super) probabilities: Probabilities,
    pub(super) selected: Option<&'a str>,
    pub(super) expected: Option<&'a str>,
    pub(super) outcome: Option<&'a str>,
    pub(super) outcome_correct: Option<bool>,
    pub(super) origin: Origin,
}

impl Given<'_> {
    pub(super) fn judge(self, rules: &Rules) -> Result<Row, String> {
        let Self { options, .. } = self;
        if options.len() < 2 {
            return Err("needs a probability for each of two or more options".into());
        }
        let answer = Distribution::new(self.probabilities.clone(), TOLERANCE)?;
        let selected = self.find("selected", self.selected)?.unwrap_or(answer.selected());
        if self.probabilities[selected] < answer.confidence() {
            return Err(format!("selected: {:?} is not the most probable", options[selected]));
        }
        let label = self.label(selected)?;
        let selected = options[selected];
        let acts = |_: &usize| rules.acts(options, &self.probabilities, selected);
        let Origin { model, decision, timestamp } = &self.origin;
        let has_origin = model.is_named() || decision.is_some() || timestamp.is_some();
        Ok(Row {
            selected: selected.into(),
            probability: answer.confidence(),
            group: rules.group_of(selected).filter(|_| label != Label::Unknown).filter(acts),
            label,
            id: self.id,
            origin: has_origin.then(|| Box::new(self.origin)),
            input: None,
        })
    }

    fn label(&self, selected: usize) -> Result<Label, String> {
        let expected = self.find("expected", self.expected)?;
        let outcome = self.find("outcome", self.outcome)?;
        if expected.zip(outcome).is_some_and(|(expected, outcome)| expected != outcome) {
            return Err("expected and outcome disagree; keep the right one".into());
        }
        match (expected.or(outcome), self.outcome_correct) {
            (Some(label), Some(is_right)) if is_right != (label == selected) => {
                Err("outcome_correct disagrees with the label; keep the right one".into())
            }
            (Some(label), _) if label != selected => Ok(Label::Other(self.options[label].into())),
            (Some(_), _) | (None, Some(true)) => Ok(Label::Selected),
            (None, Some(false)) if self.options.len() == 2 => {
                Ok(Label::Other(self.options[1 - selected].into()))
            }
            (None, Some(false)) => Ok(Label::NotSelected),
            (None, None) => Ok(Label::Unknown),
        }
    }

    fn find(&self, member: &str, name: Option<&str>) -> Result<Option<usize>, String> {
        let position = |name| {
            self.options.iter().position(|&option| option == name).ok_or_else(|| {
                let hint = did_you_mean(nearest(name, self.options.iter().copied()));
                let options = listed(self.options);
                format!("{member}: {name:?} is none of the row's options ({options}){hint}")
            })
        };
        name.map(position).transpose()
    }
}

impl Row {
    pub(super) fn is_right(&self) -> bool {
        self.label == Label::Selected
    }

    /// The right option, if it is known.
    pub(crate) fn label(&self) -> Option<&str> {
        match &self.label {
            Label::Selected => Some(&self.selected),
            Label::Other(label) => Some(label),
            Label::NotSelected | Label::Unknown => None,
        }
    }

    /// Keeps the start of the input, if this row may be shown as a mistake.
    pub(super) fn with_input<T: AsRef<str>>(self, input: impl FnOnce() -> Option<T>) -> Self {
        let input = (self.group.is_some() && !self.is_right()).then(input).flatten();
        Self { input: input.map(|text| excerpt(text.as_ref(), INPUT_SHOWN).into()), ..self }
    }
}
