//! The method: answers from the surest down, and the lowest threshold among them that is certified.
//!
//! This is fixed-sequence testing with several starts (Learn then Test, Angelopoulos and others),
//! in which the risk that one start has not spent passes on to the next (Wiens's fallback).

use std::ops::Range;

use super::target::{STARTS, Target};
use crate::route::reaches;
use crate::stats::Tally;

/// An answer that acts at any threshold that its probability reaches.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Ranked {
    pub(crate) probability: f64,
    pub(crate) group: usize,
    /// An answer without a label is not.
    pub(crate) is_right: bool,
    pub(crate) is_labelled: bool,
    /// Whether the label, even if it is another option, calls for the group's operation.
    pub(crate) is_warranted: bool,
}

#[derive(Debug)]
pub(crate) struct Ranking {
    /// The surest first.
    answers: Vec<Ranked>,
    /// Each distinct threshold, the highest first, with the answers that begin to act at it.
    candidates: Vec<(f64, Range<usize>)>,
    groups: usize,
}

/// What the sample shows at one threshold.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Point {
    pub(crate) threshold: f64,
    pub(crate) right: Tally,
    /// The accuracy of the worst group that acts at all.
    pub(crate) weakest: f64,
}

/// Thresholds that are all certified, down to the lowest that is.
#[derive(Debug, Clone, Copy)]
pub(super) struct Certified {
    pub(super) lowest: f64,
    pub(super) highest: f64,
}

/// A probability as a threshold. Binary rounding must not split one in two.
pub(super) fn rounded(probability: f64) -> f64 {
    (probability * 1e9).round() / 1e9
}

impl Ranked {
    /// A labelled answer, where there are no operations.
    pub(crate) fn labelled(probability: f64, is_right: bool) -> Self {
        Self { probability, group: 0, is_right, is_labelled: true, is_warranted: is_right }
    }
}

impl Ranking {
    pub(crate) fn new(mut answers: Vec<Ranked>, groups: usize) -> Self {
        answers.sort_unstable_by(|a, b| b.probability.total_cmp(&a.probability));
        let mut candidates: Vec<(f64, Range<usize>)> = Vec::new();
        let mut acting = 0;
        for answer in &answers {
            let threshold = rounded(answer.probability);
            if candidates.last().is_none_or(|(last, _)| threshold < *last) {
                let rest = answers[acting..].iter();
                let more = rest.take_while(|answer| reaches(answer.probability, threshold)).count();
                candidates.push((threshold, acting..acting + more));
                acting += more;
            }
        }
        Self { answers, candidates, groups }
    }

    pub(super) fn labelled_only(&self) -> Self {
        let labelled = self.answers.iter().filter(|answer| answer.is_labelled);
        Self::new(labelled.copied().collect(), self.groups)
    }

    /// How many answers count as wrong only for want of a label.
    pub(crate) fn unlabelled(&self) -> usize {
        self.answers.iter().filter(|answer| !answer.is_labelled).count()
    }

    pub(super) fn acting_at(&self, threshold: f64) -> &[Ranked] {
        &self.answers
            [..self.answers.partition_point(|answer| reaches(answer.probability, threshold))]
    }

    /// For each group, how many of `answers` it has and how many of those are right.
    pub(super) fn tally(&self, answers: &[Ranked]) -> Vec<Tally> {
        let mut tallies = vec![Tally::default(); self.groups];
        count(&mut tallies, answers);
        tallies
    }

    /// The same for all the answers, whatever the threshold.
    pub(crate) fn tally_all(&self) -> Vec<Tally> {
        self.tally(&self.answers)
    }

    /// The lowest certified threshold, if each answer had been seen `copies` times. Only with one
    /// copy is that a guarantee; more tell how many labels it would take.
    pub(super) fn certify(&self, target: Target, copies: f64) -> Option<Certified> {
        let needed = target.labels_needed() as f64;
        let mut tallies = vec![Tally::default(); self.groups];
        let (mut ready, mut started, mut budget) = (0, 0, 0.0);
        let (mut found, mut highest) = (None, None);
        for (threshold, new) in &self.candidates {
            let (acting, new) = (new.end, &self.answers[new.clone()]);
            count(&mut tallies, new);
            while tallies.get(ready).is_some_and(|group| group.count as f64 * copies >= needed) {
                ready += 1;
            }
            // Where testing starts depends on no label, which is what keeps the guarantee.
            let due = (acting * STARTS / self.answers.len() + 1).min(STARTS);
            let starts = if ready == self.groups { due - started } else { 0 };
            started += starts;
            budget += starts as f64 * target.risk_of_a_start();
            if budget == 0.0 {
                continue;
            }

            let passes = |group: &Tally| {
                let (right, wrong) = (group.yes as f64, (group.count - group.yes) as f64);
                target.p_value(right * copies, wrong * copies) <= budget
            };
            // Between starts every group has just passed, and only a new mistake can undo that.
            let mut mistaken = new.iter().filter(|answer| !answer.is_right);
            let is_certified = match starts {
                0 => mistaken.all(|answer| passes(&tallies[answer.group])),
                _ => tallies.iter().all(passes),
            };
            if is_certified {
                let highest = *highest.get_or_insert(*threshold);
                found = Some(Certified { lowest: *threshold, highest });
            } else if started == STARTS {
                break;
            } else {
                (budget, highest) = (0.0, None);
            }
        }
        found
    }

    /// The lowest candidate, the one to be `marked`, and enough others for a plot.
    pub(crate) fn curve(&self, marked: Option<f64>) -> Vec<Point> {
        /// A point is worth drawing once the threshold or the coverage has moved by a pixel or so.
        const STEP: f64 = 1.0 / 400.0;
        /// The accuracy of fewer answers than this share swings so widely that it flattens the rest.
        const FIRST: f64 = 0.01;

        let mut tallies = vec![Tally::default(); self.groups];
        let marked = marked.map(|threshold| self.acting_at(threshold).len());
        let share = |count: usize| count as f64 / self.answers.len() as f64;
        let mut points: Vec<Point> = Vec::new();
        for (threshold, new) in &self.candidates {
            count(&mut tallies, &self.answers[new.clone()]);
            let has_moved = points.last().map_or(share(new.end) >= FIRST, |last| {
                last.threshold - threshold >= STEP || share(new.end - last.right.count) >= STEP
            });
            if has_moved || new.end == self.answers.len() || Some(new.end) == marked {
                let yes = tallies.iter().map(|group| group.yes).sum();
                let weakest = tallies.iter().filter_map(|group| group.share()).fold(1.0, f64::min);
                let right = Tally { yes, count: new.end };
                points.push(Point { threshold: *threshold, right, weakest });
            }
        }
        points
    }
}

fn count(tallies: &mut [Tally], answers: &[Ranked]) {
    for answer in answers {
        tallies[answer.group].add(answer.is_right);
    }
}
