//! Labelled answers, read and counted.

use std::path::PathBuf;

use compact_str::CompactString;
use itertools::Itertools;

use super::calibration::Calibration;
use super::labels::Labels;
use super::ladder::{Ladder, Rung};
use super::model::Model;
use super::read;
use super::row::{Date, Label, Row};
use super::rules::Rules;
use super::wording::listed;
use super::{Error, Target};
use crate::eval::metrics::calibration::{Bin, Reliability};
use crate::eval::{self, Source};

use crate::policy::Policy;
use crate::route::reaches;

const BINS: usize = 10;
const MISTAKES_KEPT: usize = 20;

/// A model's answers to labelled cases, from which thresholds can be certified.
///
/// The source's suffix and members tell its form:
///
/// | form | probabilities | label |
/// |---|---|---|
/// | `.jsonl`, or a `.json` array | `probabilities` | `expected`, `outcome` or `outcome_correct` |
/// | `.csv` or `.tsv` | a column `p_OPTION` each | a column of one of those names |
/// | a `.json` report of `curbi eval test` | each result's | `expected` |
#[derive(Debug)]
pub struct Sample {
    pub(super) rules: Rules,
    pub(crate) path: PathBuf,
    pub(crate) digest: String,
    /// When the answers were given, if the data says.
    pub(super) measured_at: Option<Date>,
    pub(super) model: Option<Model>,
    pub(super) cases: usize,
    pub(super) unlabelled: usize,
    /// Cases of a report that the model did not answer.
    pub(super) unanswered: usize,
    pub(crate) ladder: Ladder,
    /// For each group, the cases whose label calls for its operation.
    pub(super) warranted: Vec<usize>,
    /// The share of cases that the best constant answer gets right.
    pub(super) baseline: f64,
    pub(crate) reliability: Vec<Bin>,
    /// The surest wrong answers among those that would act at some threshold.
    pub(crate) mistakes: Vec<Row>,
}

impl Sample {
    /// Reads answers to be judged without a policy: every option may act, with no margin.
    ///
    /// # Errors
    ///
    /// If the data cannot be read, has a malformed row, repeats an id, has no label at all, or
    /// names more than one model or decision.
    pub fn read(data: Source) -> Result<Self, Error> {
        Self::new(data, Rules::new(None), None)
    }

    /// Reads answers to `question`, to be judged under that decision's `allowed`, `min_margin`
    /// and `operations`.
    ///
    /// # Errors
    ///
    /// As [`read`](Self::read) does, and if the policy lacks the question, or the data is about
    /// other options, another of its decisions, or a model that the `pin` does not accept.
    pub fn read_for(data: Source, policy: &Policy, question: &str) -> Result<Self, Error> {
        Self::new(data, Rules::new(Some(policy.decision(question)?)), Some(policy))
    }

    /// Finds the lowest threshold that is certified to meet `target`, if there is one.
    pub fn calibrate(&self, target: Target) -> Calibration<'_> {
        Calibration::new(self, target)
    }

    fn new(data: Source, rules: Rules, policy: Option<&Policy>) -> Result<Self, Error> {
        let (rows, unanswered) = read::rows(data, &rules)?;
        let invalid = |fault| eval::Error::invalid(&rows.path, fault);
        let model = sole_model(&rows.items, &rules).map_err(invalid)?;
        check_question(&rows.items, &rules, policy).map_err(invalid)?;

        let labelled = || rows.items.iter().filter(|row| row.label != Label::Unknown);
        let (mut reliability, mut rungs) = (Reliability::new(BINS), Vec::new());
        let mut labels = Labels::default();
        for row in labelled() {
            reliability.add(row.probability, row.is_right());
            labels.add(row);
            rungs.extend(row.group.map(|group| Rung {
                probability: row.probability,
                group,
                is_right: row.is_right(),
                is_warranted: row.label().is_some_and(|label| rules.group_of(label) == Some(group)),
            }));
        }
        labels.check(&rules).map_err(invalid)?;

        let cases = labels.cases;
        let dates = labelled().filter_map(|row| row.origin.as_ref()?.timestamp.as_ref());
        let mistakes = labelled().filter(|row| row.group.is_some() && !row.is_right()).enumerate();
        let mistakes = mistakes.k_smallest_by(MISTAKES_KEPT, |(first, a), (second, b)| {
            b.probability.total_cmp(&a.probability).then(first.cmp(second))
        });
        Ok(Self {
            measured_at: dates.max_by(|a, b| a.millis.total_cmp(&b.millis)).cloned(),
            model,
            cases,
            unlabelled: rows.items.len() - cases,
            unanswered,
            ladder: Ladder::new(rungs, rules.groups()),
            warranted: labels.warranted(&rules),
            baseline: labels.best_constant(&rules) as f64 / cases as f64,
            reliability: reliability.finish().reliability,
            mistakes: mistakes.map(|(_, row)| row.clone()).collect(),
            rules,
            path: rows.path,
            digest: rows.hash,
        })
    }

    /// The decision's id, or else the data's name.
    pub(crate) fn subject(&self) -> String {
        let decision = self.rules.decision.as_ref();
        decision.map_or_else(|| self.path.display().to_string(), |known| known.id.to_string())
    }

    /// Whether a model that ignores the case would meet `target`, so that it tests no model.
    /// Of several operations, a constant answer can authorize only one.
    pub(super) fn is_trivial(&self, target: Target) -> bool {
        self.rules.groups() == 1 && reaches(self.baseline, target.accuracy)
    }
}

fn sole_model(rows: &[Row], rules: &Rules) -> Result<Option<Model>, String> {
    let named = rows.iter().filter_map(|row| Some(&row.origin.as_ref()?.model));
    let models: Vec<_> = named.filter(|model| model.is_named()).dedup().sorted().dedup().collect();
    let Some(&model) = models.first() else { return Ok(None) };
    if !models.iter().all(|other| model.is_same(other)) {
        let mend = "a threshold holds for one, so keep the rows of the model that you run";
        return Err(format!("names more than one model ({}); {mend}", listed(models)));
    }
    let pins = rules.pins();
    if !pins.is_empty() && model.pins(pins).is_empty() {
        let pinned = listed(pins.iter().map(|pin| &pin.model));
        let mend = "label the pinned model's answers, or change the pin";
        return Err(format!("was answered by {model}, and the policy pins {pinned}; {mend}"));
    }
    Ok(Some(model.clone()))
}

/// Any two yes-or-no questions have the same options, so only the name can show a mix-up.
fn check_question(rows: &[Row], rules: &Rules, policy: Option<&Policy>) -> Result<(), String> {
    let given = rows.iter().filter_map(|row| row.origin.as_ref()?.decision.as_ref());
    let names: Vec<&CompactString> = given.dedup().sorted().dedup().collect();
    match (names.as_slice(), policy.zip(rules.decision.as_ref())) {
        ([_, _, ..], _) => {
            Err(format!("is about more than one decision ({}); keep one's rows", listed(names)))
        }
        ([name], Some((policy, asked))) if **name != *asked.id && policy.get(name).is_some() => {
            Err(format!("is about the policy's decision {name}, not {}", asked.id))
        }
        _ => Ok(()),
    }
}
