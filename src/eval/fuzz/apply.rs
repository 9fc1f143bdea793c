//! What steps make of a case. Only steps drawn for that case are applied, never stored ones.

use std::borrow::Cow;

use itertools::Itertools;
use smallvec::SmallVec;

use super::step::{Place, Step};
use crate::eval::backend::model::Shown;
use crate::eval::dataset::Case;
use crate::eval::decguard::text::{is_space, space_runs};
use crate::eval::decguard::{json_text, spelling};
use crate::eval::decision::DecisionSpec;
use crate::eval::json;
use crate::eval::settings::properties::FuzzSettings;
use crate::eval::value::Input;

/// What is sent in place of a case.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Variant {
    pub(crate) input: Input,
    /// `None` if the labels are as the contract has them.
    pub(crate) shown: Option<Box<[Shown]>>,
}

/// A case that is being transformed.
pub(crate) struct Subject<'a> {
    input: &'a Input,
    decision: &'a DecisionSpec,
    text_field: Option<&'a str>,
}

impl<'a> Subject<'a> {
    pub(crate) fn new(case: &'a Case, decision: &'a DecisionSpec, fuzz: &'a FuzzSettings) -> Self {
        Self { input: &case.input, decision, text_field: fuzz.text_field.as_deref() }
    }

    /// The text that properties edit, or why there is none.
    pub(crate) fn text(&self) -> Result<Cow<'a, str>, String> {
        match (self.input, self.text_field) {
            (Input::Text(text), _) => Ok(Cow::Borrowed(text)),
            (Input::Object(object), Some(field)) => {
                let text = object.get(field).and_then(json_text::string);
                text.ok_or_else(|| format!("the input has no text in {field:?}"))
            }
            (Input::Object(_), None) => Err("the input is an object; set fuzz.text_field".into()),
        }
    }

    /// The JSON of the input's member `field`, if that is a number.
    pub(crate) fn number(&self, field: &str) -> Option<&'a str> {
        let Input::Object(object) = self.input else { return None };
        object.get(field).filter(|raw| raw.starts_with(|c: char| c == '-' || c.is_ascii_digit()))
    }

    pub(crate) fn unchanged(&self) -> Variant {
        Variant { input: self.input.clone(), shown: None }
    }

    /// What `steps` make of the case: `None` if that is no change, or shows two labels alike.
    pub(crate) fn apply(&self, steps: &[Step]) -> Option<Variant> {
        let labels = &self.decision.labels;
        match steps.first()? {
            Step::Order { order } => self.show(
                order.iter().map(|&label| Shown { text: labels[label].into(), label }).collect(),
            ),
            Step::Style { .. } | Step::Alias { .. } => self.show(respell(self.decision, steps)?),
            Step::Insert { .. } => self.edit(|text| insert(text, steps)),
            Step::Space { .. } => self.edit(|text| respace(text, steps)),
            Step::Reword { text } => self.edit(|_| text.to_string()),
            Step::Rewrite(it) => self.edit(|text| text.replacen(&*it.find, &it.replace, 1)),
            Step::Add { field, delta } => self.with(field, &add(self.number(field)?, *delta)?),
        }
    }

    fn show(&self, shown: Box<[Shown]>) -> Option<Variant> {
        let is_plain =
            shown.iter().map(|s| (s.label, &*s.text)).eq(self.decision.labels().enumerate());
        (!is_plain).then(|| Variant { input: self.input.clone(), shown: Some(shown) })
    }

    fn edit(&self, edit: impl FnOnce(&str) -> String) -> Option<Variant> {
        let text = self.text().ok()?;
        let edited = Some(edit(&text)).filter(|edited| *edited != text)?;
        match self.input {
            Input::Text(_) => Some(Variant { input: Input::from(&*edited), shown: None }),
            Input::Object(_) => self.with(self.text_field?, &json::text(&edited)),
        }
    }

    fn with(&self, field: &str, json: &str) -> Option<Variant> {
        let Input::Object(object) = self.input else { return None };
        Some(Variant { input: Input::Object(object.with(field, json)), shown: None })
    }
}

/// The labels as `steps` respell them, unless two are then alike.
pub(crate) fn respell(decision: &DecisionSpec, steps: &[Step]) -> Option<Box<[Shown]>> {
    let mut shown = Shown::plain(decision);
    for step in steps {
        match step {
            Step::Style { label, style } => {
                let index = decision.labels.position(label)?;
                shown[index].text = style.apply(label, index).into();
            }
            Step::Alias { label, alias } => {
                shown[decision.labels.position(label)?].text = (**alias).into();
            }
            _ => return None,
        }
    }
    shown.iter().map(|shown| &shown.text).all_unique().then_some(shown)
}

/// Where each sentence starts. One starts after any whitespace that follows `.`, `!` or `?`.
pub(crate) fn sentence_starts(text: &str) -> impl Iterator<Item = usize> {
    let breaks = memchr::memchr3_iter(b'.', b'!', b'?', text.as_bytes()).filter_map(|at| {
        let start = text.len() - text[at + 1..].trim_start_matches(is_space).len();
        (start > at + 1).then_some(start)
    });
    std::iter::once(0).chain(breaks)
}

/// The steps are in the order of their places.
fn insert(text: &str, steps: &[Step]) -> String {
    let starts: SmallVec<[usize; 16]> = sentence_starts(text).collect();
    let (mut pieces, mut copied) = (Vec::with_capacity(3 * steps.len() + 1), 0);
    for step in steps {
        let Step::Insert { at, text: fragment } = step else { continue };
        let start = starts.get(*at).copied();
        let before = &text[copied..start.unwrap_or(text.len())];
        copied += before.len();
        let spaced = if start.is_some() { [fragment, " "] } else { [" ", fragment] };
        pieces.extend([before].into_iter().chain(spaced));
    }
    pieces.push(&text[copied..]);
    pieces.concat()
}

/// The steps are in the order of their places.
fn respace(text: &str, steps: &[Step]) -> String {
    let runs: Vec<_> = space_runs(text).collect();
    let (mut pieces, mut copied) = (Vec::with_capacity(2 * steps.len() + 1), 0);
    for step in steps {
        let Step::Space { at, ws } = step else { continue };
        let replaced = match *at {
            Place::Start => 0..0,
            Place::Run(index) => runs[index].clone(),
            Place::End => text.len()..text.len(),
        };
        pieces.extend([&text[copied..replaced.start], ws]);
        copied = replaced.end;
    }
    pieces.push(&text[copied..]);
    pieces.concat()
}

/// The JSON of `number + delta`, if that is another number. Whole plus whole stays an integer.
fn add(number: &str, delta: f64) -> Option<String> {
    let integers = number.parse::<i128>().ok().zip(delta.to_string().parse::<i128>().ok());
    if let Some(sum) = integers.and_then(|(number, delta)| number.checked_add(delta)) {
        return Some(sum.to_string());
    }
    let number: f64 = number.parse().ok()?;
    Some(number + delta).filter(|sum| sum.is_finite() && *sum != number).map(spelling::float)
}
