//! Comparing a transformed case's answer with the original's, and holding that against limits.
//!
//! The messages are DecGuard's to the byte, since it refuses a report with any others.

use compact_str::CompactString;
use itertools::Itertools;
use serde::{Deserialize, Serialize, Serializer};
use smallvec::SmallVec;

use super::settings::{Property, PropertyName};
use crate::eval::answer::Distribution;
use crate::eval::checks::SLACK;
use crate::eval::decision::{Decision, DecisionType};
use crate::eval::metrics::stats;
use crate::eval::settings::{self, Read, Section};
use crate::eval::value::spelling::{limit, measured, quoted};
use crate::word::words;

words! {
    /// How the two answers should relate.
    pub(super) enum Relation {
        Invariant = "invariant",
        Swapped = "swapped",
        Monotonic = "monotonic",
    }
}

words! {
    /// The way that a level should go as a number grows.
    pub(super) enum Direction {
        Increasing = "increasing",
        Decreasing = "decreasing",
    }
}

impl Direction {
    /// How far `change` goes the wrong way; negative if it goes the right way.
    pub(super) fn against(self, change: f64) -> f64 {
        if self == Self::Increasing { -change } else { change }
    }
}

/// A limit's field, the name that a violation gives its measure, and the measure.
type Distance = (&'static str, &'static str, fn(&Comparison) -> f64);

const DISTANCES: [Distance; 4] = [
    ("max_tv_distance", "tv_distance", |c| c.tv_distance),
    ("max_js_divergence", "js_divergence", |c| c.js_divergence),
    ("max_abs_delta", "max_abs_delta", |c| c.max_abs_delta),
    ("max_confidence_delta", "confidence_delta", |c| c.confidence_delta.abs()),
];
const LEVEL_DECREASE: &str = "max_level_decrease";

/// How far one pair's answers may differ: each limit that the property can have, by field name.
#[derive(Debug, Clone)]
pub(super) struct Limits(Vec<(&'static str, Option<f64>)>);

impl Limits {
    pub(super) fn read(section: &mut Section, property: PropertyName) -> Read<Self> {
        if property == PropertyName::Monotonic {
            let most = section.or(LEVEL_DECREASE, 0.0, settings::number(0.0..=f64::INFINITY))?;
            return Ok(Self(vec![(LEVEL_DECREASE, Some(most))]));
        }
        let read =
            |(name, ..): Distance| Ok((name, section.optional(name, settings::probability)?));
        DISTANCES.into_iter().map(read).collect::<Read<_>>().map(Self)
    }

    fn set(&self) -> impl Iterator<Item = (&'static str, f64)> {
        self.0.iter().filter_map(|&(name, most)| Some((name, most?)))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.set().next().is_none()
    }
}

impl std::fmt::Display for Limits {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.set().map(|(name, most)| format!("{name} {}", limit(most))).format(", ").fmt(f)
    }
}

impl Serialize for Limits {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().copied())
    }
}

/// How a transformed case's answer differs from the original's.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Comparison {
    pub(super) tv_distance: f64,
    pub(super) js_divergence: f64,
    pub(super) max_abs_delta: f64,
    pub(super) confidence_delta: f64,
    selected_before: CompactString,
    selected_after: CompactString,
    pub(super) flipped: bool,
    rank_changed: bool,
    pub(super) level_delta: Option<f64>,
}

impl Comparison {
    /// Whether the two agree, rounding aside.
    pub(super) fn agrees_with(&self, other: &Self) -> bool {
        let numbers = |c: &Self| {
            let level_delta = c.level_delta.unwrap_or(0.0);
            [c.tv_distance, c.js_divergence, c.max_abs_delta, c.confidence_delta, level_delta]
        };
        numbers(self).iter().zip(numbers(other)).all(|(a, b)| (a - b).abs() <= SLACK)
            && (&self.selected_before, &self.selected_after, self.flipped, self.rank_changed)
                == (
                    &other.selected_before,
                    &other.selected_after,
                    other.flipped,
                    other.rank_changed,
                )
    }
}

impl Property {
    pub(super) fn compare(
        &self,
        decision: &Decision,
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
            flipped: self.direction().map_or(moved != 0.0, |way| way.against(moved) > 0.0),
            rank_changed: p != q && ranking(p) != ranking(q),
            level_delta: (decision.kind == DecisionType::Score).then(|| level(q) - level(p)),
        }
    }

    /// A message for each limit that is exceeded by more than `slack`, then one for a flip.
    pub(super) fn violations(&self, comparison: &Comparison, slack: f64) -> Vec<String> {
        let exceeded = self.limits.set().filter_map(|(name, most)| {
            if let Some((_, measure, of)) = DISTANCES.iter().find(|distance| distance.0 == name) {
                let value = Some(of(comparison)).filter(|value| *value > most + slack)?;
                return Some(format!("{measure} {} > {}", measured(value), limit(most)));
            }
            let way = self.direction()?;
            let moved =
                comparison.level_delta.filter(|moved| way.against(*moved) > most + slack)?;
            let (sign, moved) = (if moved > 0.0 { "+" } else { "" }, measured(moved));
            let most = limit(most);
            Some(format!("expected level moved {sign}{moved} against '{way}' (allowed {most})"))
        });
        exceeded.chain(self.is_barred_flip(comparison).then(|| self.flip(comparison))).collect()
    }

    pub(super) fn is_barred_flip(&self, comparison: &Comparison) -> bool {
        comparison.flipped && self.max_flip_rate.is_some()
    }

    fn flip(&self, comparison: &Comparison) -> String {
        let (before, after) = (&comparison.selected_before, &comparison.selected_after);
        if let Some(way) = self.direction() {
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
