//! One decision calibrated for each of its pinned models at once, as a log allows.

use std::fmt;
use std::path::Path;

use serde::{Serialize, Serializer};
use time::OffsetDateTime;

use super::{Calibration, Error, Sample, Target, write};
use crate::gate::Lint;

/// A [`Sample`] for each model that answered one question.
#[derive(Debug)]
pub struct Samples {
    pub(super) first: Sample,
    pub(super) others: Vec<Sample>,
}

/// What [`Samples`] vouch for together. `Display` explains each model's result. It serializes as
/// the [`leading`](Self::leading) one, with `models` besides if there are several.
#[derive(Debug, Clone)]
#[must_use]
pub struct Renewal<'s> {
    leading: Calibration<'s>,
    models: Vec<Calibration<'s>>,
}

impl From<Sample> for Samples {
    fn from(first: Sample) -> Self {
        Self { first, others: Vec::new() }
    }
}

impl Samples {
    /// [`Sample::labelled_at_random`], for each.
    ///
    /// # Errors
    ///
    /// If one's labelled answers plainly differ from its others.
    pub fn labelled_at_random(self) -> Result<Self, Error> {
        let others = self.others.into_iter().map(Sample::labelled_at_random);
        Ok(Self {
            first: self.first.labelled_at_random()?,
            others: others.collect::<Result<_, _>>()?,
        })
    }

    /// Judges each model on its own answers.
    pub fn calibrate(&self, target: Target) -> Renewal<'_> {
        let first = self.first.calibrate(target);
        let others = self.others.iter().map(|sample| sample.calibrate(target));
        let models: Vec<_> = std::iter::once(first.clone()).chain(others).collect();
        // A fallback with next to no traffic must not keep the others from being renewed.
        let rank = |model: &Calibration<'_>| {
            let has_enough = model.sample.smallest_group().1.count >= target.labels_needed();
            (has_enough, model.act_at().unwrap_or(f64::INFINITY))
        };
        let leading = models
            .iter()
            .fold(&first, |best, model| if rank(model) > rank(best) { model } else { best });
        Renewal { leading: leading.clone(), models }
    }
}

impl<'s> Renewal<'s> {
    /// The highest of the models' thresholds. There is none if a model has enough answers to be
    /// certified, and is not.
    pub fn act_at(&self) -> Option<f64> {
        self.leading.act_at()
    }

    /// The result that decides [`act_at`](Self::act_at).
    pub fn leading(&self) -> &Calibration<'s> {
        &self.leading
    }

    /// Each model's result, the one with the most answers first.
    pub fn models(&self) -> &[Calibration<'s>] {
        &self.models
    }

    /// As [`Calibration::write`], for every model that has a threshold. The others keep the result
    /// that they had.
    ///
    /// # Errors
    ///
    /// As that does.
    pub fn write(&self, path: impl AsRef<Path>, now: OffsetDateTime) -> Result<Vec<Lint>, Error> {
        let certified =
            self.models.iter().filter(|model| model.act_at().and(self.act_at()).is_some());
        write::write(&certified.collect::<Vec<_>>(), path.as_ref(), now)
    }
}

impl fmt::Display for Renewal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.leading.fmt(f)?;
        let mut others =
            self.models.iter().filter(|it| !std::ptr::eq(it.sample, self.leading.sample));
        others.try_for_each(|model| write!(f, "\n\nFor another pinned model:\n\n{model}"))
    }
}

impl Serialize for Renewal<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Members<'a, 's> {
            #[serde(skip_serializing_if = "Option::is_none")]
            model: Option<String>,
            #[serde(flatten)]
            result: &'a Calibration<'s>,
            #[serde(skip_serializing_if = "Vec::is_empty")]
            models: Vec<Self>,
        }
        let models = self.models.iter().filter(|_| self.models.len() > 1).map(|result| {
            let model = result.sample.origin.model.as_ref().map(ToString::to_string);
            Members { model, result, models: Vec::new() }
        });
        Members { model: None, result: &self.leading, models: models.collect() }
            .serialize(serializer)
    }
}
