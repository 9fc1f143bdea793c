//! What would help, when no threshold is certified.

use super::{Sample, Target};
use crate::stats::Tally;

impl Sample {
    /// The group with the fewest answers that act at any threshold, and those answers.
    pub(super) fn smallest_group(&self) -> (usize, Tally) {
        let tallies = self.ranking.tally_all().into_iter().enumerate();
        tallies.min_by_key(|(_, group)| group.count).unwrap_or_default()
    }

    /// About how many more labels would certify `target`, if they were like these.
    pub(super) fn more_labels_for(&self, target: Target) -> Option<usize> {
        /// Times the labels that would do without a mistake. Further out, the estimate would rest
        /// on a handful of the surest answers.
        const MOST_COPIES: usize = 20;

        let suffice = |labels: usize| {
            self.ranking.certify(target, labels as f64 / self.cases as f64).is_some()
        };
        let flawless = target.labels_needed().div_ceil(self.smallest_group().1.count.max(1));
        let most = self.cases.saturating_mul(flawless).saturating_mul(MOST_COPIES);
        let doubled = |&labels: &usize| (labels < most).then(|| labels.saturating_mul(2).min(most));
        let mut enough = std::iter::successors(Some(self.cases), doubled).find(|&n| suffice(n))?;
        let mut too_few = self.cases.max(enough / 2);
        while enough - too_few > 1 + (too_few - self.cases) / 100 {
            let middle = too_few.midpoint(enough);
            *(if suffice(middle) { &mut enough } else { &mut too_few }) = middle;
        }
        Some(rounded_up(enough - self.cases))
    }

    /// The highest round accuracy under `target` that these labels certify, and its threshold.
    pub(super) fn best_under(&self, target: Target) -> Option<(Target, f64)> {
        let thousandths = (991..1000).rev().chain((500..=990).rev().step_by(10));
        thousandths
            .map(|thousandths| Target { accuracy: f64::from(thousandths) / 1000.0, ..target })
            .filter(|lower| lower.accuracy < target.accuracy && !self.is_trivial(*lower))
            .find_map(|lower| Some((lower, self.ranking.certify(lower, 1.0)?.lowest)))
    }
}

/// To two significant digits, since more would claim a precision that the estimate lacks.
fn rounded_up(count: usize) -> usize {
    let unit = 10_usize.pow(count.checked_ilog10().unwrap_or(0).saturating_sub(1));
    count.checked_next_multiple_of(unit).unwrap_or(count)
}
