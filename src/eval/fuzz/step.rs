//! The steps of a transformation.

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::eval::settings::properties::Style;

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
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Place {
    Start,
    End,
    #[serde(untagged)]
    Run(usize),
}

/// One change to a case. A transformation's steps are all of one kind.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, try_from = "StepMembers")]
pub(crate) enum Step {
    Order { order: Box<[usize]> },
    Style { label: Arc<str>, style: Style },
    Alias { label: Arc<str>, alias: Arc<str> },
    Insert { at: usize, text: Arc<str> },
    Space { at: Place, ws: Cow<'static, str> },
    Reword { text: Arc<str> },
    Rewrite { find: Arc<str>, replace: Arc<str> },
    Add { field: Arc<str>, delta: f64 },
}

/// Any step's members. Trying each kind of step in turn would be several times slower.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StepMembers {
    order: Option<Box<[usize]>>,
    label: Option<Arc<str>>,
    style: Option<Style>,
    alias: Option<Arc<str>>,
    at: Option<serde_json::Value>,
    text: Option<Arc<str>>,
    ws: Option<String>,
    find: Option<Arc<str>>,
    replace: Option<Arc<str>>,
    field: Option<Arc<str>>,
    delta: Option<f64>,
}

impl TryFrom<StepMembers> for Step {
    type Error = serde_json::Error;

    fn try_from(members: StepMembers) -> Result<Self, Self::Error> {
        use StepMembers as M;
        use serde_json::from_value;
        Ok(match members {
            M { order: Some(order), .. } => Self::Order { order },
            M { label: Some(label), style: Some(style), .. } => Self::Style { label, style },
            M { label: Some(label), alias: Some(alias), .. } => Self::Alias { label, alias },
            M { at: Some(at), text: Some(text), .. } => Self::Insert { at: from_value(at)?, text },
            M { at: Some(at), ws: Some(ws), .. } => {
                Self::Space { at: from_value(at)?, ws: ws.into() }
            }
            M { text: Some(text), .. } => Self::Reword { text },
            M { find: Some(find), replace: Some(replace), .. } => Self::Rewrite { find, replace },
            M { field: Some(field), delta: Some(delta), .. } => Self::Add { field, delta },
            _ => return Err(serde::de::Error::custom("not a step of any property")),
        })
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
