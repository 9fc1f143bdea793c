//! A contract's `decision` and `evaluation`.

use serde::{Deserialize, Serialize, Serializer};

use super::scalars::{Label, Name, Probability, Tolerance, Whole};
use super::section::{Read, Section, at};
use crate::eval::decision::{DecisionSpec, DecisionType, Labels};

/// The most calls that may be under way at once.
pub(crate) const MOST_CONCURRENCY: usize = 256;

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Evaluation {
    confidence_threshold: Option<Probability>,
    pub(crate) calibration_bins: Whole<1, 1000, 10>,
    /// Unless it is set, a vendor's total may be whatever the gate takes.
    #[serde(serialize_with = "or_default")]
    pub(crate) probability_tolerance: Option<Tolerance>,
    pub(crate) max_concurrency: Whole<1, MOST_CONCURRENCY, 4>,
}

#[expect(clippy::ref_option, reason = "serde passes the field")]
fn or_default<S: Serializer>(tolerance: &Option<Tolerance>, out: S) -> Result<S::Ok, S::Error> {
    tolerance.unwrap_or_default().serialize(out)
}

impl Evaluation {
    pub(crate) fn threshold(&self) -> Option<f64> {
        self.confidence_threshold.map(|threshold| *threshold)
    }

    /// How far from 1 an answer's probabilities may sum.
    pub(crate) fn tolerance(&self) -> f64 {
        *self.probability_tolerance.unwrap_or_default()
    }
}

impl DecisionSpec {
    pub(crate) fn read(section: &mut Section) -> Read<Self> {
        let (Name(name), kind) = (section.required("name")?, section.required("type")?);
        let yes_and_no = || vec![Label("yes".into()), Label("no".into())];
        let (member, labels): (_, Vec<Label>) = match kind {
            DecisionType::Choice => ("options", section.required("options")?),
            DecisionType::Score => ("levels", section.required("levels")?),
            DecisionType::Noul => ("labels", section.given("labels")?.unwrap_or_else(yes_and_no)),
        };
        if kind == DecisionType::Noul && labels.len() != 2 {
            return Err(at(member, "must be two"));
        }
        let labels = Labels::new(labels.iter().map(|label| &label.0));
        Ok(Self { name, kind, labels: labels.map_err(|fault| at(member, fault))? })
    }
}
