//! Labelled answers, read and counted.

use itertools::Itertools;
use time::OffsetDateTime;

use super::calibration::Calibration;
use super::case::{Case, Origin, fingerprint};
use super::labels::Labels;
use super::ranking::{Ranked, Ranking, rounded};
use super::rules::Rules;
use super::standing::Standing;
use super::{Data, Error, Target, read};
use crate::data;
use crate::gate::Timestamp;
use crate::json::Digest;
use crate::policy::Policy;
use crate::policy_file::PolicyFile;
use crate::route::reaches;
use crate::stats::reliability::{Bin, Reliability};
use crate::stats::same_distribution_p_value;

const BINS: usize = 10;
const MISTAKES_KEPT: usize = 20;
/// Under this p-value, labelled and unlabelled answers plainly differ.
const PLAINLY_DIFFERENT: f64 = 0.001;

/// A model's answers to labelled cases, from which thresholds can be certified.
///
/// They come from [`Row`](super::Row)s, or from a file whose suffix and members tell its form:
///
/// | form | probabilities | label |
/// |---|---|---|
/// | JSON lines, a JSON array or CSV | `probabilities`, a `p_OPTION` each, or `selected` and its `probability` | `expected`, `outcome` or `outcome_correct` |
/// | a report of `curbi eval test` | each result's | `expected` |
#[derive(Debug)]
pub struct Sample {
    pub(super) rules: Rules,
    pub(crate) origin: Origin,
    /// Of the labelled cases.
    pub(super) fingerprint: Digest,
    /// The median time of the labelled cases, if the data says.
    pub(super) measured_at: Option<Timestamp>,
    pub(super) cases: usize,
    pub(super) unlabelled: usize,
    /// Whether those were left out, rather than counted as wrong.
    pub(super) is_labelled_at_random: bool,
    /// The selected probabilities of the labelled cases and of the others, if there are others.
    probabilities: (Vec<f64>, Vec<f64>),
    pub(crate) ranking: Ranking,
    /// For each group, the cases whose label calls for its operation.
    pub(super) warranted: Vec<usize>,
    /// The share of cases that the best constant answer gets right.
    pub(super) baseline: f64,
    pub(crate) reliability: Vec<Bin>,
    /// The surest wrong answers among those that would act at some threshold.
    pub(crate) mistakes: Vec<Case>,
}

impl Sample {
    /// Reads answers to be judged without a policy: every option may act, with no margin.
    ///
    /// # Errors
    ///
    /// If the data cannot be read, has a malformed row, repeats an id, has no label at all, or
    /// names more than one model or decision.
    pub fn read(data: impl Into<Data>) -> Result<Self, Error> {
        let rules = Rules::default();
        let (cases, origin) = read::cases(data.into(), &rules, None)?;
        Self::new(&cases, origin, rules)
    }

    /// Reads answers to `question`, to be judged under that decision's `allowed`, `min_margin`
    /// and `operations`.
    ///
    /// # Errors
    ///
    /// As [`read`](Self::read) does, and if the policy lacks the question, or the data is about
    /// other options, another of its decisions, or a model that the `pin` does not accept.
    pub fn read_for(data: impl Into<Data>, policy: &Policy, question: &str) -> Result<Self, Error> {
        let rules = Rules::new(policy.decision(question)?, None);
        let (cases, origin) = read::cases(data.into(), &rules, Some(policy))?;
        Self::new(&cases, origin, rules)
    }

    /// As [`read_for`](Self::read_for), and holds the data against the wording in the policy's
    /// `questions`, which a compiled [`Policy`] lacks. The gate need not load the file.
    ///
    /// # Errors
    ///
    /// As `read_for` does, and if the data is known to answer another wording.
    pub fn read_for_file(
        data: impl Into<Data>,
        policy: &PolicyFile,
        question: &str,
    ) -> Result<Self, Error> {
        let standing = Standing::read(policy, question)?;
        let rules = Rules::new(&standing.decision, standing.question.as_ref());
        let (cases, origin) = read::cases(data.into(), &rules, Some(&standing.policy))?;
        let sample = Self::new(&cases, origin, rules)?;
        standing.check_wording(&sample).map(|()| sample)
    }

    /// Leaves out the answers without a label, which otherwise count as wrong. That keeps the
    /// guarantee only if chance alone decided which cases were labelled.
    ///
    /// # Errors
    ///
    /// If the labelled answers' probabilities plainly differ from the others'.
    pub fn labelled_at_random(mut self) -> Result<Self, Error> {
        let (labelled, others) = std::mem::take(&mut self.probabilities);
        if same_distribution_p_value(&labelled, &others).is_some_and(|p| p < PLAINLY_DIFFERENT) {
            let fault = "was not labelled at random: the probabilities of the labelled rows plainly \
                         differ from the others' (Kolmogorov-Smirnov, p < 0.001); label a random \
                         sample, or let the rows without a label count as wrong";
            return Err(data::Error::invalid(&self.origin.path, fault).into());
        }
        let ranking = self.ranking.labelled_only();
        Ok(Self { is_labelled_at_random: true, ranking, ..self })
    }

    /// Finds the lowest threshold that is certified to meet `target`, if there is one.
    pub fn calibrate(&self, target: Target) -> Calibration<'_> {
        Calibration::new(self, target)
    }

    pub(super) fn new(all: &[Case], origin: Origin, rules: Rules) -> Result<Self, Error> {
        let labelled = || all.iter().filter(|case| case.is_labelled());
        let (mut reliability, mut labels) = (Reliability::new(BINS), Labels::default());
        for case in labelled() {
            reliability.add(case.probability, case.is_right());
            labels.add(case);
        }
        labels.check(&rules).map_err(|fault| data::Error::invalid(&origin.path, fault))?;

        let group_of = |case: &Case| rules.group_of(&case.selected).filter(|_| case.acts);
        let ranked = all.iter().filter_map(|case| {
            let group = group_of(case)?;
            let is_warranted = |label| rules.group_of(label) == Some(group);
            Some(Ranked {
                probability: case.probability,
                group,
                is_right: case.is_right(),
                is_labelled: case.is_labelled(),
                is_warranted: case.label().is_some_and(is_warranted),
            })
        });
        let mistakes = labelled().filter(|case| !case.is_right() && group_of(case).is_some());
        let mistakes =
            mistakes.enumerate().k_smallest_by(MISTAKES_KEPT, |(first, a), (second, b)| {
                b.probability.total_cmp(&a.probability).then(first.cmp(second))
            });
        let (cases, unlabelled) = (labels.cases, all.len() - labels.cases);
        let probabilities = |is_labelled| {
            let cases =
                all.iter().filter(|case| unlabelled > 0 && case.is_labelled() == is_labelled);
            cases.map(|case| rounded(case.probability)).collect()
        };
        let rank = || Ranking::new(ranked.collect(), rules.groups());
        let (fingerprint, ranking) = data::parallel::both(|| fingerprint(labelled()), rank);
        Ok(Self {
            fingerprint,
            measured_at: origin.created_at.clone().or_else(|| {
                median(labelled().filter_map(|case| case.time).collect()).map(Into::into)
            }),
            cases,
            unlabelled,
            is_labelled_at_random: false,
            probabilities: (probabilities(true), probabilities(false)),
            ranking,
            warranted: labels.warranted(&rules),
            baseline: labels.best_constant(&rules) as f64 / cases as f64,
            reliability: reliability.finish().reliability,
            mistakes: mistakes.map(|(_, case)| case.clone()).collect(),
            rules,
            origin,
        })
    }

    /// The cases that count: the labelled ones, and the others unless they were left out.
    pub(crate) fn counted(&self) -> usize {
        self.cases + if self.is_labelled_at_random { 0 } else { self.unlabelled }
    }

    /// The decision's id, or else the data's name.
    pub(crate) fn subject(&self) -> String {
        let decision = self.rules.decision.as_ref();
        decision
            .map_or_else(|| self.origin.path.display().to_string(), |known| known.id.to_string())
    }

    /// Whether a model that ignores the case would meet `target`, so that it tests no model.
    /// Of several operations, a constant answer can authorize only one.
    pub(super) fn is_trivial(&self, target: Target) -> bool {
        self.rules.groups() == 1 && reaches(self.baseline, target.accuracy)
    }
}

/// Of two in the middle, the earlier, so that half new data does not make the other half fresh.
fn median(mut times: Vec<OffsetDateTime>) -> Option<OffsetDateTime> {
    let middle = times.len().checked_sub(1)? / 2;
    Some(*times.select_nth_unstable(middle).1)
}
