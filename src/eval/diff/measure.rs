//! What differs between two reports' answers to the same cases.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Serialize;

use crate::eval::answer::{CallResult, Distribution};
use crate::eval::dataset::Case;
use crate::eval::decguard::json_text;
use crate::eval::value::values_of;
use crate::stats::{self, Mean, Tally};
use crate::word::words;

/// One case in one report.
pub(super) type Side<'a> = (&'a Case, &'a CallResult);

/// A case that both reports have.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Match<'a> {
    pub(crate) baseline: Side<'a>,
    pub(crate) candidate: Side<'a>,
}

words! {
    /// How a case's answer changed.
    pub(crate) enum ChangeKind {
        Flip = "flip",
        NewlyErrored = "newly_errored",
        Recovered = "recovered",
    }
}

impl<'a> Match<'a> {
    /// The baseline's answer and the candidate's.
    pub(crate) fn answers(self) -> [Option<&'a Distribution>; 2] {
        [self.baseline.1, self.candidate.1].map(|side| Some(&side.as_ref().ok()?.distribution))
    }

    /// Both answers, if the case was decided in both.
    pub(super) fn compared(self) -> Option<(&'a Distribution, &'a Distribution)> {
        let [before, after] = self.answers();
        before.zip(after)
    }

    pub(crate) fn change(self) -> Option<ChangeKind> {
        match self.answers() {
            [Some(before), Some(after)] => {
                (before.selected() != after.selected()).then_some(ChangeKind::Flip)
            }
            [Some(_), None] => Some(ChangeKind::NewlyErrored),
            [None, Some(_)] => Some(ChangeKind::Recovered),
            [None, None] => None,
        }
    }
}

#[derive(Debug, Clone, Default, Serialize)]
pub(crate) struct Counts {
    pub(crate) baseline_cases: usize,
    pub(crate) candidate_cases: usize,
    pub(crate) matched: usize,
    pub(crate) only_in_baseline: usize,
    pub(crate) only_in_candidate: usize,
    pub(crate) compared: usize,
    pub(crate) answer_flips: usize,
    pub(crate) newly_wrong: usize,
    pub(crate) newly_correct: usize,
    pub(crate) newly_errored: usize,
    pub(crate) recovered: usize,
    pub(crate) still_errored: usize,
}

impl Counts {
    pub(super) fn new<'a>(
        matches: impl Iterator<Item = Match<'a>>,
        baseline_cases: usize,
        candidate_cases: usize,
    ) -> Self {
        let mut counts = Self { baseline_cases, candidate_cases, ..Self::default() };
        for found in matches {
            counts.matched += 1;
            match found.answers().map(|answer| answer.map(Distribution::selected)) {
                [Some(before), Some(after)] => {
                    let (flipped, expected) = (before != after, found.candidate.0.expected);
                    counts.compared += 1;
                    counts.answer_flips += usize::from(flipped);
                    counts.newly_wrong += usize::from(flipped && expected == Some(before));
                    counts.newly_correct += usize::from(flipped && expected == Some(after));
                }
                [Some(_), None] => counts.newly_errored += 1,
                [None, Some(_)] => counts.recovered += 1,
                [None, None] => counts.still_errored += 1,
            }
        }
        let (only_in_baseline, only_in_candidate) =
            (baseline_cases - counts.matched, candidate_cases - counts.matched);
        Self { only_in_baseline, only_in_candidate, ..counts }
    }
}

/// How the probabilities moved, over the cases decided in both.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Shift {
    pub(crate) answer_flip_rate: Option<f64>,
    pub(crate) mean_tv_distance: Option<f64>,
    pub(crate) max_tv_distance: Option<f64>,
    pub(crate) mean_js_divergence: Option<f64>,
    pub(crate) mean_confidence_delta: Option<f64>,
    pub(crate) mean_abs_confidence_delta: Option<f64>,
    pub(crate) max_abs_confidence_delta: Option<f64>,
}

impl Shift {
    pub(super) fn new<'a>(matches: impl Iterator<Item = Match<'a>>, counts: &Counts) -> Self {
        let [mut tv, mut js, mut moved, mut size]: [Mean; 4] = Default::default();
        let (mut max_tv, mut max_size) = (0.0_f64, 0.0_f64);
        for (before, after) in matches.filter_map(Match::compared) {
            let (p, q) = (before.probabilities(), after.probabilities());
            let (distance, delta) =
                (stats::tv_distance(p, q), after.confidence() - before.confidence());
            tv.add(distance);
            js.add(stats::js_divergence(p, q));
            moved.add(delta);
            size.add(delta.abs());
            (max_tv, max_size) = (max_tv.max(distance), max_size.max(delta.abs()));
        }
        Self {
            answer_flip_rate: stats::share(counts.answer_flips, counts.compared),
            mean_tv_distance: tv.value(),
            max_tv_distance: tv.value().map(|_| max_tv),
            mean_js_divergence: js.value(),
            mean_confidence_delta: moved.value(),
            mean_abs_confidence_delta: size.value(),
            max_abs_confidence_delta: size.value().map(|_| max_size),
        }
    }
}

/// The matched cases that have one value for one metadata key.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Segment {
    pub(crate) key: String,
    pub(crate) value: String,
    pub(crate) matched: usize,
    pub(crate) compared: usize,
    pub(crate) baseline_accuracy: Option<f64>,
    pub(crate) candidate_accuracy: Option<f64>,
    pub(crate) accuracy_drop: Option<f64>,
    pub(crate) answer_flip_rate: Option<f64>,
    /// Whether it is large enough for the gate to look at.
    pub(crate) gated: bool,
}

/// One segment for each value of `key`, in the values' order.
pub(super) fn segments<'a>(
    matches: &(impl Iterator<Item = Match<'a>> + Clone),
    key: &str,
    least: usize,
) -> Result<Vec<Segment>, String> {
    let values = values_of(&matches.clone().map(|found| &found.candidate.0.metadata), key)
        .map_err(|hint| format!("no case's metadata has {key:?} to segment by{hint}"))?;
    let is_right = |(case, result): Side<'_>| {
        Some(case.expected? == result.as_ref().ok()?.distribution.selected())
    };
    let mut groups: BTreeMap<Cow<'_, str>, (usize, [Tally; 3])> = BTreeMap::new();
    for (found, value) in matches.clone().zip(values) {
        let value = value.map_or("(missing)".into(), shown);
        let (count, [before, after, flips]) = groups.entry(value).or_default();
        *count += 1;
        before.add(is_right(found.baseline));
        after.add(is_right(found.candidate));
        flips.add(found.compared().map(|(before, after)| before.selected() != after.selected()));
    }
    let segments = groups.into_iter().map(|(value, (count, [before, after, flips]))| Segment {
        key: key.to_owned(),
        value: value.into_owned(),
        matched: count,
        compared: flips.count,
        baseline_accuracy: before.share(),
        candidate_accuracy: after.share(),
        accuracy_drop: stats::change(after.share(), before.share()),
        answer_flip_rate: flips.share(),
        gated: count >= least,
    });
    Ok(segments.collect())
}

/// A string as itself, and anything else as its JSON.
fn shown(raw: &str) -> Cow<'_, str> {
    json_text::string(raw).unwrap_or_else(|| json_text::spaced(raw).into())
}
