//! The steps of a transformation.

use std::sync::Arc;

use serde::Serialize;
use serde_json::value::RawValue;

use crate::eval::json;
use crate::eval::settings::properties::{Rewrite, Style};
use crate::json::Document;

impl Style {
    /// Respells the label that is at `index` in the contract.
    pub(crate) fn apply(self, label: &str, index: usize) -> String {
        match self {
            Self::Upper => label.to_uppercase(),
            Self::Lower => label.to_lowercase(),
            Self::Capitalized => {
                let mut rest = label.chars();
                rest.next().into_iter().flat_map(char::to_uppercase).chain(rest).collect()
            }
            Self::Lettered => match ('A'..='Z').nth(index) {
                Some(letter) => format!("{letter}) {label}"),
                None => format!("{}) {label}", index + 1),
            },
            Self::Numbered => format!("{}. {label}", index + 1),
            Self::Quoted => format!("\"{label}\""),
            Self::Bracketed => format!("[{label}]"),
        }
    }
}

/// Where whitespace goes: at an end of the text, or in place of one of its runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Place {
    Start,
    End,
    #[serde(untagged)]
    Run(usize),
}

/// One change to a case. A transformation's steps are all of one kind.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub(crate) enum Step {
    Order { order: Box<[usize]> },
    Style { label: Arc<str>, style: Style },
    Alias { label: Arc<str>, alias: Arc<str> },
    Insert { at: usize, text: Arc<str> },
    Space { at: Place, ws: &'static str },
    Reword { text: Arc<str> },
    Rewrite(Rewrite),
    Add { field: Arc<str>, delta: f64 },
}

/// A transformation's steps. Those in a report are never applied, so they stay JSON.
#[derive(Debug, Clone, Serialize)]
#[serde(untagged)]
pub(crate) enum Steps {
    Drawn(Box<[Step]>),
    Stored(Box<RawValue>),
}

impl Steps {
    /// Whether they are `drawn`, in any spelling.
    pub(crate) fn are(&self, drawn: &[Step]) -> bool {
        let (own, drawn) = (json::text(self), json::text(&drawn));
        let parse = |text| Document::parse(str::as_bytes(text)).ok();
        own == drawn
            || parse(&own).zip(parse(&drawn)).is_some_and(|(a, b)| a.root().equals(b.root()))
    }
}

/// The transformations that are one step simpler than `steps`, in the order to try them.
pub(crate) fn simpler(steps: &[Step]) -> Box<dyn Iterator<Item = Vec<Step>> + '_> {
    if let [Step::Order { order }] = steps {
        let inversions = (1..order.len()).filter(|&at| order[at - 1] > order[at]);
        return Box::new(inversions.map(|at| {
            let mut order = order.clone();
            order.swap(at - 1, at);
            vec![Step::Order { order }]
        }));
    }
    let omissible = 0..if steps.len() > 1 { steps.len() } else { 0 };
    Box::new(omissible.map(|at| [&steps[..at], &steps[at + 1..]].concat()))
}
