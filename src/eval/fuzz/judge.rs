//! Comparing a transformed case's answer with the original's, and holding that against limits.
//!
//! The messages are DecGuard's to the byte, since it refuses a report with any others.

use compact_str::CompactString;
use serde::Serialize;
use smallvec::SmallVec;

use crate::data::Cell;
use crate::eval::answer::Distribution;
use crate::eval::decguard::spelling::{limit, measured, quoted};
use crate::eval::decision::{DecisionSpec, DecisionType};
use crate::eval::settings::properties::{Direction, Limit, Property, Transform};
use crate::route::SLACK;
use crate::stats;
use crate::word::words;

words! {
    /// How the two answers should relate.
    pub(crate) enum Relation {
        Invariant = "invariant",
        Swapped = "swapped",
        Monotonic = "monotonic",
    }
}

impl Direction {
    /// How far `change` goes the wrong way; negative if it goes the right way.
    pub(crate) fn against(self, change: f64) -> f64 {
        if self == Self::Increasing { -change } else { change }
    }
}

/// How a transformed case's answer differs from the original's.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Comparison {
    pub(crate) tv_distance: f64,
    pub(crate) js_divergence: f64,
    pub(crate) max_abs_delta: f64,
    pub(crate) confidence_delta: f64,
    selected_before: CompactString,
    selected_after: CompactString,
    pub(crate) flipped: bool,
    rank_changed: bool,
    pub(crate) level_delta: Option<f64>,
}

impl Comparison {
    /// Whether a report has the same, rounding aside.
    pub(crate) fn agrees_with(&self, stored: &Cell<'_>) -> Result<bool, String> {
        let is_near =
            |name, ours: f64| stored.need(name)?.number().map(|n| (n - ours).abs() <= SLACK);
        Ok(is_near("tv_distance", self.tv_distance)?
            && is_near("js_divergence", self.js_divergence)?
            && is_near("max_abs_delta", self.max_abs_delta)?
            && is_near("confidence_delta", self.confidence_delta)?
            && self.level_delta.map_or(Ok(true), |delta| is_near("level_delta", delta))?
            && stored.need("selected_before")?.text()? == self.selected_before
            && stored.need("selected_after")?.text()? == self.selected_after
            && stored.need("flipped")?.flag()? == self.flipped
            && stored.need("rank_changed")?.flag()? == self.rank_changed)
    }
}

impl Property {
    pub(crate) fn relation(&self) -> Relation {
        match self.transform {
            Transform::Inversion { .. } => Relation::Swapped,
            Transform::Monotonic { .. } => Relation::Monotonic,
            _ => Relation::Invariant,
        }
    }

    /// The way that a monotonic property's level should go, and how far it may go the other way.
    pub(crate) fn slope(&self) -> Option<(Direction, f64)> {
        match &self.transform {
            Transform::Monotonic { direction, max_level_decrease, .. } => {
                Some((*direction, max_level_decrease.0))
            }
            _ => None,
        }
    }

    pub(crate) fn compare(
        &self,
        decision: &DecisionSpec,
        before: &Distribution,
        after: &Distribution,
    ) -> Comparison {
        let swapped = (self.relation() == Relation::Swapped).then(|| after.reversed());
        let after = swapped.as_ref().unwrap_or(after);
        let (p, q) = (before.probabilities(), after.probabilities());
        let moved = after.selected() as f64 - before.selected() as f64;
        let level = |p: &[f64]| stats::sum(p.iter().enumerate().map(|(at, p)| at as f64 * p));
        Comparison {
            tv_distance: stats::tv_distance(p, q),
            js_divergence: stats::js_divergence(p, q),
            max_abs_delta: p.iter().zip(q).map(|(p, q)| (p - q).abs()).fold(0.0, f64::max),
            confidence_delta: after.confidence() - before.confidence(),
            selected_before: decision.labels[before.selected()].into(),
            selected_after: decision.labels[after.selected()].into(),
            flipped: self.slope().map_or(moved != 0.0, |(way, _)| way.against(moved) > 0.0),
            rank_changed: p != q && ranking(p) != ranking(q),
            level_delta: (decision.kind == DecisionType::Score).then(|| level(q) - level(p)),
        }
    }

    /// A message for each limit that is exceeded by more than `slack`, then one for a flip.
    pub(crate) fn violations(&self, comparison: &Comparison, slack: f64) -> Vec<String> {
        let distances = self.limits.set().filter_map(|(name, most)| {
            let (measure, value) = match name {
                Limit::TvDistance => ("tv_distance", comparison.tv_distance),
                Limit::JsDivergence => ("js_divergence", comparison.js_divergence),
                Limit::AbsDelta => ("max_abs_delta", comparison.max_abs_delta),
                Limit::ConfidenceDelta => ("confidence_delta", comparison.confidence_delta.abs()),
            };
            (value > most + slack)
                .then(|| format!("{measure} {} > {}", measured(value), limit(most)))
        });
        let level = self.slope().and_then(|(way, most)| {
            let moved =
                comparison.level_delta.filter(|moved| way.against(*moved) > most + slack)?;
            let (sign, moved) = (if moved > 0.0 { "+" } else { "" }, measured(moved));
            let most = limit(most);
            Some(format!("expected level moved {sign}{moved} against '{way}' (allowed {most})"))
        });
        distances
            .chain(level)
            .chain(self.is_barred_flip(comparison).then(|| self.flip(comparison)))
            .collect()
    }

    pub(crate) fn is_barred_flip(&self, comparison: &Comparison) -> bool {
        comparison.flipped && self.max_flip_rate.is_some()
    }

    fn flip(&self, comparison: &Comparison) -> String {
        let (before, after) = (&comparison.selected_before, &comparison.selected_after);
        if let Some((way, _)) = self.slope() {
            format!("selected level moved against '{way}': {before} -> {after}")
        } else if self.relation() == Relation::Swapped {
            let before = quoted(before);
            format!("answer did not invert: {before} was selected before and after negation")
        } else {
            format!("selected label changed: {} -> {}", quoted(before), quoted(after))
        }
    }
}

/// The labels from most to least probable, ties in the contract's order.
fn ranking(p: &[f64]) -> SmallVec<[usize; 8]> {
    let mut ranking: SmallVec<_> = (0..p.len()).collect();
    // Adding 0 makes −0 equal to 0.
    ranking.sort_by(|&a: &usize, &b: &usize| (p[b] + 0.0).total_cmp(&(p[a] + 0.0)));
    ranking
}
