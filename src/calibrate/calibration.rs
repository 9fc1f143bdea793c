//! A certified threshold, or the lack of one, and what the sample shows at it.

use serde::{Serialize, Serializer};

use super::ranking::Certified;
use super::{Sample, Target};
use crate::stats::{Tally, share};

/// What a [`Sample`] can vouch for. `Display` explains it and, without a threshold, says what would
/// help. It serializes as `curbi calibrate --json` prints it.
#[derive(Debug, Clone)]
#[must_use]
pub struct Calibration<'s> {
    pub(crate) sample: &'s Sample,
    target: Target,
    pub(super) certified: Option<Certified>,
    right: Tally,
    groups: Vec<Group>,
}

/// The answers that authorize one operation, at the threshold.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Group {
    /// The operation. A decision without operations has one group, of all its answers.
    pub operation: Option<String>,
    /// How many answers act.
    pub acted: usize,
    /// The share of them that are right.
    pub accuracy: Option<f64>,
    /// Of the cases whose label does not warrant the operation, the share that act for it.
    pub let_through: Option<f64>,
}

impl<'s> Calibration<'s> {
    pub(super) fn new(sample: &'s Sample, target: Target) -> Self {
        let certified = sample.ranking.certify(target, 1.0).filter(|_| !sample.is_trivial(target));
        let acting = certified.map_or(&[][..], |run| sample.ranking.acting_at(run.lowest));
        let unwarranted = acting.iter().filter(|answer| answer.is_labelled && !answer.is_warranted);
        let unwarranted: Vec<_> = unwarranted.copied().collect();
        let tallies =
            sample.ranking.tally(acting).into_iter().zip(sample.ranking.tally(&unwarranted));
        let groups = tallies.enumerate().map(|(group, (right, let_through))| {
            let operation = sample.rules.operation(group);
            let unwarranted = sample.cases - sample.warranted[group];
            Group {
                operation: operation.map(str::to_owned),
                acted: right.count,
                accuracy: right.share(),
                let_through: operation.and(share(let_through.count, unwarranted)),
            }
        });
        let right = acting.iter().map(|answer| answer.is_right).collect();
        Self { sample, target, certified, right, groups: groups.collect() }
    }

    /// The lowest certified threshold, if there is one.
    pub fn act_at(&self) -> Option<f64> {
        self.certified.map(|run| run.lowest)
    }

    /// What was asked for.
    pub fn target(&self) -> Target {
        self.target
    }

    /// How many answers have a label.
    pub fn cases(&self) -> usize {
        self.sample.cases
    }

    /// How many have none. They count as wrong, unless the sample was
    /// [labelled at random](Sample::labelled_at_random).
    pub fn unlabelled(&self) -> usize {
        self.sample.unlabelled
    }

    /// How many answers act at the threshold, in all the groups.
    pub fn acted(&self) -> usize {
        self.right.count
    }

    /// Their share of the answers that count.
    pub fn coverage(&self) -> f64 {
        self.acted() as f64 / self.sample.counted() as f64
    }

    /// The share of them that are right. The guarantee is the target, not this.
    pub fn accuracy(&self) -> Option<f64> {
        self.right.share()
    }

    /// One group for each operation, in the policy's order.
    pub fn groups(&self) -> &[Group] {
        &self.groups
    }
}

impl Serialize for Calibration<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeStruct;

        let mut members = serializer.serialize_struct("Calibration", 10)?;
        members.serialize_field("act_at", &self.act_at())?;
        members.serialize_field("target", &self.target.accuracy)?;
        members.serialize_field("confidence", &self.target.confidence)?;
        members.serialize_field("cases", &self.cases())?;
        members.serialize_field("unlabelled", &self.unlabelled())?;
        members.serialize_field("acted", &self.acted())?;
        members.serialize_field("coverage", &self.coverage())?;
        members.serialize_field("accuracy", &self.accuracy())?;
        members.serialize_field("labels_needed", &self.target.labels_needed())?;
        members.serialize_field("groups", &self.groups)?;
        members.end()
    }
}
