//! Drawing a property's transformations for a case. The order of the draws is part of the format:
//! it is what makes one seed give the same pairs in every implementation.

use std::sync::Arc;

use itertools::Itertools;

use super::apply::{self, Subject, Variant};
use super::random::Random;
use super::step::{Place, Step};
use crate::eval::dataset::Case;
use crate::eval::decguard::text::{space_runs, trim};
use crate::eval::decision::DecisionSpec;
use crate::eval::settings::properties::{Aliases, FuzzSettings, Property, Style, Transform};
use crate::eval::settings::scalars::Whole;

/// Up to this many labels, orders are drawn from the list of them all.
const FEW_LABELS: usize = 6;
const SHUFFLE_TRIES: usize = 1000;

/// A transformation that has not been sent yet.
#[derive(Debug, Clone)]
pub(crate) struct Draft {
    pub(crate) steps: Vec<Step>,
    pub(crate) variant: Variant,
}

pub(crate) struct Generator<'a> {
    property: &'a Property,
    decision: &'a DecisionSpec,
    fuzz: &'a FuzzSettings,
    /// Every transformation, for the properties that choose from one list for all cases.
    choices: Vec<Vec<Step>>,
}

impl<'a> Generator<'a> {
    pub(crate) fn new(
        property: &'a Property,
        decision: &'a DecisionSpec,
        fuzz: &'a FuzzSettings,
    ) -> Self {
        let count = decision.labels.len();
        let choices = match &property.transform {
            Transform::OptionOrder { .. } if count <= FEW_LABELS => {
                (0..count).permutations(count).skip(1).map(order).collect()
            }
            Transform::LabelFormat { styles, aliases, .. } => {
                respellings(decision, styles, aliases)
            }
            _ => Vec::new(),
        };
        Self { property, decision, fuzz, choices }
    }

    /// The case's distinct transformations, or why it has none. Paraphrases are not drawn: they
    /// come from their source, to [`Self::reworded`].
    pub(crate) fn drafts(&self, case: &Case) -> Result<Vec<Draft>, String> {
        let subject = Subject::new(case, self.decision, self.fuzz);
        let mut random = Random::new(*self.fuzz.seed, self.property.name, &case.id);
        let drawn = self.draw(&subject, &mut random)?.into_iter();
        distinct(drawn.filter_map(|steps| Some(Draft { variant: subject.apply(&steps)?, steps })))
            .ok_or_else(|| "no transformation changes this case".into())
    }

    /// A paraphrase that equals the text is kept: it tests that the model answers alike twice.
    pub(crate) fn reworded(&self, case: &Case, texts: Vec<String>) -> Result<Vec<Draft>, String> {
        let subject = Subject::new(case, self.decision, self.fuzz);
        distinct(texts.into_iter().map(|text| {
            let steps = vec![Step::Reword { text: text.into() }];
            Draft { variant: subject.apply(&steps).unwrap_or_else(|| subject.unchanged()), steps }
        }))
        .ok_or_else(|| "the source has no paraphrase of this case".into())
    }

    fn draw(&self, subject: &Subject<'_>, random: &mut Random) -> Result<Vec<Vec<Step>>, String> {
        let count = self.decision.labels.len();
        Ok(match &self.property.transform {
            Transform::OptionOrder { samples } if count > FEW_LABELS => {
                let shuffles = (0..SHUFFLE_TRIES).map(|_| random.take(count, count));
                let changed = shuffles.filter(|order| !order.is_sorted());
                changed.unique().take(samples.0).map(order).collect()
            }
            Transform::OptionOrder { samples: Whole(samples) }
            | Transform::LabelFormat { samples: Whole(samples), .. } => {
                let taken = random.take(self.choices.len(), *samples);
                taken.into_iter().map(|choice| self.choices[choice].clone()).collect()
            }
            Transform::IrrelevantContext { fragments, insertions, samples } => {
                let places = places(&subject.text()?)?;
                let sample = |_| {
                    let picked = (0..insertions.0).map(|_| random.pick(fragments)).collect();
                    scatter(picked, places, random)
                };
                (0..samples.0).map(sample).collect()
            }
            Transform::RepeatedContext { fragments, repeats, samples } => {
                let places = places(&subject.text()?)?;
                let sample = |_| scatter(vec![random.pick(fragments); repeats.0], places, random);
                (0..samples.0).map(sample).collect()
            }
            Transform::Whitespace { edits, samples } => {
                let text = subject.text()?;
                let runs: Vec<&str> = space_runs(&text).map(|run| &text[run]).collect();
                (0..samples.0).map(|_| respace(&runs, edits.0, random)).collect()
            }
            Transform::Paraphrase { .. } => Vec::new(),
            Transform::Inversion { rewrites, samples } => {
                let text = subject.text()?;
                let found = rewrites.0.iter().filter(|rewrite| text.contains(&*rewrite.find));
                found.take(samples.0).map(|rewrite| vec![Step::Rewrite(rewrite.clone())]).collect()
            }
            Transform::Monotonic { field, deltas, .. } => {
                subject.number(field).ok_or(format!("the input has no number in {field:?}"))?;
                let step = |delta| vec![Step::Add { field: field.as_str().into(), delta }];
                deltas.0.iter().map(|delta| step(delta.0)).collect()
            }
        })
    }
}

/// The drafts that differ from every earlier one, if there are any.
fn distinct(drafts: impl Iterator<Item = Draft>) -> Option<Vec<Draft>> {
    let mut kept: Vec<Draft> = Vec::with_capacity(drafts.size_hint().1.unwrap_or(0));
    for draft in drafts {
        if kept.iter().all(|earlier| earlier.variant != draft.variant) {
            kept.push(draft);
        }
    }
    (!kept.is_empty()).then_some(kept)
}

fn order(order: Vec<usize>) -> Vec<Step> {
    vec![Step::Order { order: order.into() }]
}

/// One transformation for each style, then one for each rank of alias.
fn respellings(decision: &DecisionSpec, styles: &[Style], aliases: &Aliases) -> Vec<Vec<Step>> {
    let by_style = styles.iter().map(|&style| {
        let changed = decision.labels().enumerate().filter(|&(at, l)| style.apply(l, at) != l);
        changed.map(|(_, label)| Step::Style { label: label.into(), style }).collect()
    });
    let by_alias =
        (0..aliases.values().map(|aliases| aliases.0.len()).max().unwrap_or(0)).map(|rank| {
            let step = |label: &str| {
                let alias = aliases.get(label)?.0.get(rank)?.as_str().into();
                Some(Step::Alias { label: label.into(), alias })
            };
            decision.labels().filter_map(step).collect()
        });
    let is_usable =
        |steps: &Vec<Step>| !steps.is_empty() && apply::respell(decision, steps).is_some();
    by_style.chain(by_alias).filter(is_usable).collect()
}

/// How many places there are for a sentence: before each of the text's own, and at its end.
fn places(text: &str) -> Result<usize, String> {
    if trim(text).is_empty() {
        return Err("the text is blank".into());
    }
    Ok(apply::sentence_starts(text).count() + 1)
}

fn scatter(fragments: Vec<&Arc<str>>, places: usize, random: &mut Random) -> Vec<Step> {
    let drawn = fragments.into_iter().map(|text| (random.below(places), text));
    let sorted = drawn.sorted_by_key(|(at, _)| *at);
    sorted.map(|(at, text)| Step::Insert { at, text: text.clone() }).collect()
}

/// The targets are the start, each run of whitespace, and the end.
fn respace(runs: &[&str], edits: usize, random: &mut Random) -> Vec<Step> {
    let targets = random.take(runs.len() + 2, edits);
    let edits = targets.into_iter().map(|target| {
        let (at, choices) = match target.checked_sub(1) {
            None => (Place::Start, vec![" ", "\n"]),
            Some(run) if run == runs.len() => (Place::End, vec![" ", "\n", "  \n"]),
            Some(run) => {
                let others = ["  ", "\n", "\t", " \n"].into_iter().filter(|ws| *ws != runs[run]);
                (Place::Run(run), others.collect())
            }
        };
        (target, Step::Space { at, ws: random.pick::<&str>(&choices) })
    });
    edits.sorted_by_key(|(target, _)| *target).map(|(_, step)| step).collect()
}
