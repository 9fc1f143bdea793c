//! A contract's `fuzz` and `properties`.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};

use super::gates::{Level, Thresholds};
use super::paraphrase::{ParaphraseSource, SourceSettings};
use super::scalars::{
    Distance, Filled, Label, NonEmpty, OnByDefault, Positive, Probability, Seed, Whole,
};
use super::section::{Read, Section, at};
use crate::eval::decision::{DecisionSpec, DecisionType};
use crate::word::{Word, words};

/// DecGuard's, since a stored failure reproduces only with the same ones.
const FRAGMENTS: [&str; 8] = [
    "The weather was mild that day.",
    "This note was written on a Tuesday.",
    "The office is on the third floor.",
    "The meeting room has a large window.",
    "There is a small plant on the desk.",
    "The train was on time this morning.",
    "The corridor lights were repainted last year.",
    "A colleague brought biscuits to share.",
];

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct FuzzSettings {
    pub(crate) seed: Seed,
    pub(crate) text_field: Option<String>,
    pub(crate) minimize: OnByDefault,
    pub(crate) max_minimize_calls: Whole<0, 1000, 32>,
}

words! {
    /// A way in which an input may change while the answer should not, or should in a known way.
    /// Properties always run in this order.
    #[non_exhaustive]
    pub enum PropertyName {
        /// The labels are shown in another order.
        OptionOrder = "option_order",
        /// The labels are spelled another way.
        LabelFormat = "label_format",
        /// Unrelated sentences are added.
        IrrelevantContext = "irrelevant_context",
        /// One unrelated sentence is added several times.
        RepeatedContext = "repeated_context",
        /// The whitespace changes.
        Whitespace = "whitespace",
        /// The text is reworded.
        Paraphrase = "paraphrase",
        /// The text is negated, and yes and no should swap.
        Inversion = "inversion",
        /// A number grows, and the level should move one way only.
        Monotonic = "monotonic",
    }
}

words! {
    /// A way to respell a label.
    pub(crate) enum Style {
        Upper = "upper",
        Lower = "lower",
        Capitalized = "capitalized",
        Lettered = "lettered",
        Numbered = "numbered",
        Quoted = "quoted",
        Bracketed = "bracketed",
    }
}

words! {
    /// The way that a level should go as a number grows.
    #[derive(Default)]
    pub(crate) enum Direction {
        #[default]
        Increasing = "increasing",
        Decreasing = "decreasing",
    }
}

words! {
    /// A bound on how far one pair's answers may differ.
    pub(crate) enum Limit {
        TvDistance = "max_tv_distance",
        JsDivergence = "max_js_divergence",
        AbsDelta = "max_abs_delta",
        ConfidenceDelta = "max_confidence_delta",
    }
}

/// The properties that a contract has, enabled or not, in order.
#[derive(Debug, Clone)]
pub(crate) struct Properties(pub(crate) Vec<Property>);

impl Properties {
    pub(crate) fn read(section: &mut Section, decision: &DecisionSpec) -> Read<Self> {
        let mut properties = Vec::new();
        for &name in PropertyName::ALL {
            if let Some(mut section) = section.get::<Option<Section>>(name.as_str())? {
                properties
                    .push(Property::read(&mut section, name, decision).map_err(|f| at(name, f))?);
            }
        }
        Ok(Self(properties))
    }

    pub(crate) fn enabled(&self) -> impl Iterator<Item = &Property> {
        self.0.iter().filter(|property| *property.enabled)
    }

    /// The property `name`, if it is enabled.
    pub(crate) fn get(&self, name: PropertyName) -> Option<&Property> {
        self.enabled().find(|property| property.name == name)
    }

    pub(crate) fn paraphrase_source(&self) -> Option<&Read<SourceSettings>> {
        match &self.get(PropertyName::Paraphrase)?.transform {
            Transform::Paraphrase { source, .. } => Some(&source.settings),
            _ => None,
        }
    }
}

impl Serialize for Properties {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let find = |&name| (name, self.0.iter().find(|property| property.name == name));
        serializer.collect_map(PropertyName::ALL.iter().map(find))
    }
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Property {
    #[serde(skip)]
    pub(crate) name: PropertyName,
    enabled: OnByDefault,
    pub(crate) level: Level,
    pub(crate) max_flip_rate: Option<Probability>,
    pub(crate) max_violation_rate: Probability,
    #[serde(flatten)]
    pub(crate) limits: Thresholds<Limit>,
    #[serde(flatten)]
    pub(crate) transform: Transform,
}

impl Property {
    fn read(section: &mut Section, name: PropertyName, decision: &DecisionSpec) -> Read<Self> {
        let is_monotonic = name == PropertyName::Monotonic;
        let property = Self {
            name,
            enabled: section.get("enabled")?,
            level: section.get("level")?,
            max_flip_rate: section.get("max_flip_rate")?,
            max_violation_rate: section.get("max_violation_rate")?,
            limits: Thresholds::read(section, if is_monotonic { &[] } else { Limit::ALL })?,
            transform: Transform::read(section, name, decision)?,
        };
        // A misspelled limit is better reported as that than as no limit.
        section.check_all_read()?;
        if !is_monotonic && property.limits.set().count() == 0 && property.max_flip_rate.is_none() {
            return Err("needs max_flip_rate or a limit, such as max_tv_distance".into());
        }
        let applies = match name {
            PropertyName::OptionOrder => decision.kind != DecisionType::Score,
            PropertyName::Inversion => decision.kind == DecisionType::Noul,
            _ => !is_monotonic || decision.kind == DecisionType::Score,
        };
        if *property.enabled && !applies {
            return Err(format!("does not apply to a {} decision", decision.kind));
        }
        Ok(property)
    }
}

type Samples<const DEFAULT: usize> = Whole<1, 100, DEFAULT>;
pub(crate) type Aliases = BTreeMap<String, NonEmpty<Label>>;

/// What a property does to a case.
#[derive(Debug, Clone, Serialize)]
#[serde(untagged)]
pub(crate) enum Transform {
    OptionOrder {
        samples: Samples<3>,
    },
    LabelFormat {
        styles: Vec<Style>,
        aliases: Aliases,
        samples: Samples<2>,
    },
    IrrelevantContext {
        fragments: Vec<Arc<str>>,
        insertions: Whole<1, 10, 1>,
        samples: Samples<2>,
    },
    RepeatedContext {
        fragments: Vec<Arc<str>>,
        repeats: Whole<2, 20, 3>,
        samples: Samples<1>,
    },
    Whitespace {
        edits: Whole<1, 20, 3>,
        samples: Samples<2>,
    },
    Paraphrase {
        source: ParaphraseSource,
        samples: Whole<1, 20, 1>,
    },
    Inversion {
        rewrites: NonEmpty<Rewrite>,
        samples: Whole<1, 20, 1>,
    },
    Monotonic {
        max_level_decrease: Distance,
        field: Filled,
        direction: Direction,
        deltas: NonEmpty<Positive>,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Rewrite {
    pub(crate) find: Filled,
    pub(crate) replace: Arc<str>,
}

impl Transform {
    fn read(s: &mut Section, name: PropertyName, decision: &DecisionSpec) -> Read<Self> {
        let fragments = |s: &mut Section| -> Read<Vec<Arc<str>>> {
            let given = s.given::<NonEmpty<Filled>>("fragments")?;
            let given = given.map(|texts| texts.0.into_iter().map(|text| text.0.into()).collect());
            Ok(given.unwrap_or_else(|| FRAGMENTS.map(Arc::from).into()))
        };
        Ok(match name {
            PropertyName::OptionOrder => Self::OptionOrder { samples: s.get("samples")? },
            PropertyName::LabelFormat => {
                let aliases: Aliases = s.get("aliases")?;
                for label in aliases.keys() {
                    decision.labels.find(label).map_err(|fault| at("aliases", fault))?;
                }
                let styles = s.given("styles")?.unwrap_or_else(|| Style::ALL.into());
                Self::LabelFormat { styles, aliases, samples: s.get("samples")? }
            }
            PropertyName::IrrelevantContext => {
                let (fragments, insertions) = (fragments(s)?, s.get("insertions")?);
                Self::IrrelevantContext { fragments, insertions, samples: s.get("samples")? }
            }
            PropertyName::RepeatedContext => {
                let (fragments, repeats) = (fragments(s)?, s.get("repeats")?);
                Self::RepeatedContext { fragments, repeats, samples: s.get("samples")? }
            }
            PropertyName::Whitespace => {
                Self::Whitespace { edits: s.get("edits")?, samples: s.get("samples")? }
            }
            PropertyName::Paraphrase => Self::Paraphrase {
                source: ParaphraseSource::read(s.get("source")?)?,
                samples: s.get("samples")?,
            },
            PropertyName::Inversion => {
                Self::Inversion { rewrites: s.required("rewrites")?, samples: s.get("samples")? }
            }
            PropertyName::Monotonic => Self::Monotonic {
                max_level_decrease: s.get("max_level_decrease")?,
                field: s.required("field")?,
                direction: s.get("direction")?,
                deltas: s.given("deltas")?.unwrap_or_else(|| NonEmpty(vec![Positive(1.0)])),
            },
        })
    }
}
