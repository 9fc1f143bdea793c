//! A model that needs no network: answers by rule, or from a hash of the input.

use std::borrow::Cow;

use itertools::Itertools;
use memchr::memmem::Finder;
use sha2::{Digest, Sha256};

use super::model::{Health, HealthStatus, Model, Reply, Request, Shown};
use crate::eval::decguard::text::{fold, is_space, squeeze, trim};
use crate::eval::decision::{DecisionSpec, Labels};
use crate::eval::error::CallError;
use crate::eval::settings::backend::MockSettings;
use crate::stats;

pub(super) struct Mock {
    settings: MockSettings,
    /// What each rule looks for.
    needles: Vec<Finder<'static>>,
    labels: Labels,
    meanings: Vec<String>,
}

impl Mock {
    pub(super) fn new(settings: &MockSettings, decision: &DecisionSpec) -> Self {
        let needle = |(text, _): &(String, _)| Finder::new(&searchable(text)).into_owned();
        Self {
            needles: settings.rules.iter().map(needle).collect(),
            meanings: decision.labels().map(meaning).collect(),
            labels: decision.labels.clone(),
            settings: settings.clone(),
        }
    }

    fn configured(&self, text: &str) -> Option<&[f64]> {
        let text = if self.needles.is_empty() { String::new() } else { searchable(text) };
        let rule = self.needles.iter().position(|needle| needle.find(text.as_bytes()).is_some());
        rule.map(|rule| &*self.settings.rules[rule].1).or(self.settings.default.as_deref())
    }

    fn is_plain(&self, shown: &Shown) -> bool {
        shown.label < self.labels.len() && self.labels[shown.label] == *shown.text
    }

    /// Gives each shown label the number of the configured label that it reads as.
    fn by_meaning(&self, numbers: &[f64], shown: &[Shown]) -> Result<Vec<f64>, CallError> {
        if shown.iter().all(|shown| self.is_plain(shown)) {
            return Ok(shown.iter().map(|shown| numbers[shown.label]).collect());
        }
        let mut unused: Vec<_> = numbers.iter().copied().map(Some).collect();
        let number = |Shown { text, .. }: &Shown| {
            let label = self.labels.position(text).or_else(|| {
                let meaning = meaning(text);
                self.meanings.iter().position(|known| *known == meaning)
            });
            let number = label.and_then(|label| unused[label].take());
            number.ok_or_else(|| CallError::invalid(format!("the mock has no number for {text:?}")))
        };
        shown.iter().map(number).collect()
    }

    fn hashed(&self, text: &str, shown: &[Shown]) -> Vec<f64> {
        let meaning = |shown: &Shown| {
            if self.is_plain(shown) {
                Cow::Borrowed(&*self.meanings[shown.label])
            } else {
                Cow::Owned(meaning(&shown.text))
            }
        };
        let mut keys: Vec<_> = shown.iter().map(meaning).collect();
        if keys.iter().sorted_unstable().tuple_windows().any(|(a, b)| a == b) {
            keys = shown.iter().map(|shown| Cow::Borrowed(&*shown.text)).collect();
        }
        let seeded = Sha256::new_with_prefix(format!("{}\x1f{text}\x1f", *self.settings.seed));
        let weight = |key: &Cow<'_, str>| {
            let digest: [u8; 32] = seeded.clone().chain_update(&**key).finalize().into();
            u64::from_be_bytes(digest.as_chunks().0[0]) as f64 / 2_f64.powi(64) + 0.001
        };
        let weights: Vec<f64> = keys.iter().map(weight).collect();
        let total = stats::sum(weights.iter().copied());
        weights.iter().map(|weight| weight / total).collect()
    }
}

impl Model for Mock {
    fn decide(&self, request: &Request<'_>) -> Result<Reply, CallError> {
        let text = request.input.text();
        let mut probabilities = match self.configured(&text) {
            Some(numbers) => self.by_meaning(numbers, request.shown)?,
            None => self.hashed(&text, request.shown),
        };
        let bias = *self.settings.position_bias;
        for (position, p) in probabilities.iter_mut().enumerate() {
            *p = (1.0 - bias) * *p + if position == 0 { bias } else { 0.0 };
        }
        Ok(Reply { probabilities, origin: None })
    }

    fn health(&self) -> Health {
        Health::new(HealthStatus::Ok, "mock backend")
    }
}

fn searchable(text: &str) -> String {
    fold(&squeeze(text))
}

/// A label less its case, its quotes or brackets, and a leading `A)` or `12.`.
fn meaning(label: &str) -> String {
    let label = trim(label);
    let is_marker = |marker: &str| match marker.as_bytes() {
        [letter] if letter.is_ascii_alphabetic() => true,
        _ => (1..=3).contains(&marker.chars().count()) && marker.chars().all(char::is_numeric),
    };
    let bare = match label.split_once([')', '.', ':']) {
        Some((marker, rest)) if is_marker(marker) && rest.starts_with(is_space) => rest,
        _ => label,
    };
    fold(trim(trim(bare).trim_matches(['"', '\'', '[', ']'])))
}
