//! Sums, means and percentiles. Sums are exactly rounded, so the order of cases never matters, and
//! a statistic of nothing is `None`.

#![cfg_attr(
    not(feature = "eval"),
    allow(dead_code, unused_imports, reason = "some of it serves evaluation alone")
)]
#![allow(clippy::indexing_slicing, reason = "labels and bins are indices, checked on the way in")]

pub(crate) mod reliability;

use fsum::FSum;
use statrs::stats_tests::NaNPolicy;
use statrs::stats_tests::ks_test::{KSTwoSampleAlternativeMethod as Side, ks_twosample};

pub(crate) fn sum(values: impl IntoIterator<Item = f64>) -> f64 {
    total(&FSum::with_all(values))
}

/// Adding 0 turns −0, as in the log loss of a sure answer, into 0.
fn total(sum: &FSum) -> f64 {
    sum.value() + 0.0
}

pub(crate) fn share(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

pub(crate) fn max(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    values.into_iter().reduce(f64::max)
}

pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut mean = Mean::default();
    values.into_iter().for_each(|value| mean.add(value));
    mean.value()
}

/// `after − before`, if there are both.
pub(crate) fn change(before: Option<f64>, after: Option<f64>) -> Option<f64> {
    Some(after? - before?)
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Mean {
    sum: FSum,
    pub(crate) count: usize,
}

impl Mean {
    pub(crate) fn add(&mut self, value: f64) {
        self.sum.add(value);
        self.count += 1;
    }

    pub(crate) fn value(&self) -> Option<f64> {
        (self.count > 0).then(|| total(&self.sum) / self.count as f64)
    }
}

/// How many of some things have a quality.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Tally {
    pub(crate) yes: usize,
    pub(crate) count: usize,
}

impl Tally {
    /// A thing of which it is not known does not count.
    pub(crate) fn add(&mut self, yes: impl Into<Option<bool>>) {
        let yes = yes.into();
        self.yes += usize::from(yes == Some(true));
        self.count += usize::from(yes.is_some());
    }

    pub(crate) fn share(self) -> Option<f64> {
        share(self.yes, self.count)
    }

    /// Wilson's 95% interval for the share, which stays honest near 0 and 1 and for few cases.
    pub(crate) fn interval(self) -> Option<(f64, f64)> {
        const Z: f64 = 1.959_963_984_540_054;
        let (share, n) = (self.share()?, self.count as f64);
        let centre = share + Z * Z / (2.0 * n);
        let spread = Z * (share * (1.0 - share) / n + Z * Z / (4.0 * n * n)).sqrt();
        let bound = |edge: f64| (edge / (1.0 + Z * Z / n)).clamp(0.0, 1.0);
        // Rounding must not keep the share itself outside, where it is 0 or 1.
        Some((bound(centre - spread).min(share), bound(centre + spread).max(share)))
    }
}

impl FromIterator<bool> for Tally {
    fn from_iter<I: IntoIterator<Item = bool>>(answers: I) -> Self {
        let mut tally = Self::default();
        answers.into_iter().for_each(|yes| tally.add(yes));
        tally
    }
}

/// The `q`th percentile, interpolated linearly. It reorders `values`, in linear time.
#[expect(
    clippy::cast_possible_truncation,
    clippy::cast_sign_loss,
    reason = "the position lies within the slice"
)]
pub(crate) fn percentile(values: &mut [f64], q: f64) -> Option<f64> {
    let position = values.len().checked_sub(1)? as f64 * q / 100.0;
    let (_, &mut low, above) = values.select_nth_unstable_by(position as usize, f64::total_cmp);
    let high = above.iter().copied().reduce(f64::min).unwrap_or(low);
    Some(low + (high - low) * position.fract())
}

/// The total variation distance between two distributions.
pub(crate) fn tv_distance(p: &[f64], q: &[f64]) -> f64 {
    (0.5 * sum(p.iter().zip(q).map(|(p, q)| (p - q).abs()))).clamp(0.0, 1.0)
}

/// The Jensen-Shannon divergence between two distributions, in bits.
pub(crate) fn js_divergence(p: &[f64], q: &[f64]) -> f64 {
    let terms = p.iter().zip(q).filter(|(p, q)| p != q).flat_map(|(&p, &q)| {
        let middle = p.midpoint(q);
        [p, q].map(|x| if x > 0.0 && middle > 0.0 { 0.5 * x * (x / middle).log2() } else { 0.0 })
    });
    sum(terms).clamp(0.0, 1.0)
}

/// The Kolmogorov-Smirnov test: how likely two samples of one distribution are to differ so much.
pub(crate) fn same_distribution_p_value(first: &[f64], second: &[f64]) -> Option<f64> {
    // Both sides in turn, since statrs's two-sided form never ends on samples that are alike.
    let side = |side| ks_twosample(first.to_vec(), second.to_vec(), side, NaNPolicy::Error).ok();
    let ((_, less), (_, greater)) = (side(Side::LessAsymptotic)?, side(Side::GreaterAsymptotic)?);
    Some((2.0 * less.min(greater)).min(1.0))
}
