//! A contract's `fuzz` and `properties`.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Serialize, Serializer};

use super::judge::{Direction, Limits, Relation};
use super::paraphrase::ParaphraseSource;
use super::step::Style;
use crate::eval::checks::Level;
use crate::eval::decision::{Decision, DecisionType};
use crate::eval::settings::{self, Read, Section, any, filled_text, flag, integer, list};
use crate::word::words;

/// The greatest seed that a contract or a report can hold.
pub const LARGEST_SEED: u64 = i64::MAX.unsigned_abs();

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

#[derive(Debug, Clone, Serialize)]
pub(crate) struct FuzzSettings {
    pub(super) seed: u64,
    pub(super) text_field: Option<String>,
    pub(super) minimize: bool,
    pub(super) max_minimize_calls: usize,
}

impl FuzzSettings {
    pub(crate) fn read(section: &mut Section) -> Read<Self> {
        Ok(Self {
            seed: section.or("seed", 0, integer(0..=LARGEST_SEED))?,
            text_field: section.optional("text_field", settings::text)?,
            minimize: section.or("minimize", true, flag)?,
            max_minimize_calls: section.or("max_minimize_calls", 32, integer(0..=1000))?,
        })
    }
}

words! {
    /// A way in which an input may change while the answer should not, or should in a known way.
    /// Properties always run in this order.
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

impl PropertyName {
    /// Every property, in order.
    pub const ALL: [Self; 8] = [
        Self::OptionOrder,
        Self::LabelFormat,
        Self::IrrelevantContext,
        Self::RepeatedContext,
        Self::Whitespace,
        Self::Paraphrase,
        Self::Inversion,
        Self::Monotonic,
    ];

    fn suits(self, kind: DecisionType) -> bool {
        match self {
            Self::OptionOrder => kind != DecisionType::Score,
            Self::Inversion => kind == DecisionType::Noul,
            Self::Monotonic => kind == DecisionType::Score,
            _ => true,
        }
    }
}

/// The properties that a contract has, enabled or not, in order.
#[derive(Debug, Clone)]
pub(crate) struct Properties(pub(super) Vec<Property>);

impl Properties {
    pub(crate) fn read(section: &mut Section, decision: &Decision) -> Read<Self> {
        let mut properties = Vec::new();
        for name in PropertyName::ALL {
            let read = settings::section(|section| Property::read(section, name, decision));
            properties.extend(section.optional(name.as_str(), read)?);
        }
        Ok(Self(properties))
    }

    pub(crate) fn enabled(&self) -> impl Iterator<Item = &Property> {
        self.0.iter().filter(|property| property.enabled)
    }

    /// The property `name`, if it is enabled.
    pub(super) fn get(&self, name: PropertyName) -> Option<&Property> {
        self.enabled().find(|property| property.name == name)
    }

    pub(crate) fn paraphrase_source(&self) -> Option<&ParaphraseSource> {
        match &self.get(PropertyName::Paraphrase)?.transform {
            Transform::Paraphrase { source, .. } => Some(source),
            _ => None,
        }
    }
}

impl Serialize for Properties {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let find = |name| (name, self.0.iter().find(|property| property.name == name));
        serializer.collect_map(PropertyName::ALL.map(find))
    }
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Property {
    #[serde(skip)]
    pub(crate) name: PropertyName,
    enabled: bool,
    pub(super) level: Level,
    pub(super) max_flip_rate: Option<f64>,
    pub(super) max_violation_rate: f64,
    #[serde(flatten)]
    pub(super) limits: Limits,
    #[serde(flatten)]
    pub(super) transform: Transform,
}

impl Property {
    fn read(section: &mut Section, name: PropertyName, decision: &Decision) -> Read<Self> {
        let property = Self {
            name,
            enabled: section.or("enabled", true, flag)?,
            level: section.or("level", Level::Requirement, any)?,
            max_flip_rate: section.optional("max_flip_rate", settings::probability)?,
            max_violation_rate: section.or("max_violation_rate", 0.0, settings::probability)?,
            limits: Limits::read(section, name)?,
            transform: Transform::read(section, name, decision)?,
        };
        // A misspelled limit is better reported as that than as no limit.
        section.finish()?;
        if property.limits.is_empty() && property.max_flip_rate.is_none() {
            return section.fault("", "needs max_flip_rate or a limit, such as max_tv_distance");
        }
        if property.enabled && !name.suits(decision.kind) {
            return section.fault("", format!("does not apply to a {} decision", decision.kind));
        }
        Ok(property)
    }

    pub(super) fn relation(&self) -> Relation {
        match self.name {
            PropertyName::Inversion => Relation::Swapped,
            PropertyName::Monotonic => Relation::Monotonic,
            _ => Relation::Invariant,
        }
    }

    /// The way that a monotonic property's level should go.
    pub(super) fn direction(&self) -> Option<Direction> {
        match self.transform {
            Transform::Monotonic { direction, .. } => Some(direction),
            _ => None,
        }
    }
}

/// What a property does to a case.
#[derive(Debug, Clone, Serialize)]
#[serde(untagged)]
pub(super) enum Transform {
    OptionOrder { samples: usize },
    LabelFormat { styles: Vec<Style>, aliases: BTreeMap<String, Vec<String>>, samples: usize },
    IrrelevantContext { fragments: Vec<Arc<str>>, insertions: usize, samples: usize },
    RepeatedContext { fragments: Vec<Arc<str>>, repeats: usize, samples: usize },
    Whitespace { edits: usize, samples: usize },
    Paraphrase { source: Box<ParaphraseSource>, samples: usize },
    Inversion { rewrites: Vec<Rewrite>, samples: usize },
    Monotonic { field: Arc<str>, direction: Direction, deltas: Vec<f64> },
}

#[derive(Debug, Clone, Serialize)]
pub(super) struct Rewrite {
    pub(super) find: Arc<str>,
    pub(super) replace: Arc<str>,
}

impl Transform {
    fn read(s: &mut Section, name: PropertyName, decision: &Decision) -> Read<Self> {
        let samples = |s: &mut Section, default, most| s.or("samples", default, integer(1..=most));
        let fragments = |s: &mut Section| {
            let fragment = |field| filled_text(field).map(Arc::from);
            s.or("fragments", FRAGMENTS.map(Arc::from).into(), list(1, fragment))
        };
        let aliases = settings::mapping(list(1, settings::label));
        let aliases = settings::checked(aliases, |aliases| {
            aliases.keys().try_for_each(|label| decision.labels.find(label).map(drop))?;
            Ok(aliases)
        });
        let rewrite = settings::section(|rewrite| {
            let find = rewrite.required("find", filled_text)?.into();
            Ok(Rewrite { find, replace: rewrite.required("replace", settings::text)?.into() })
        });
        Ok(match name {
            PropertyName::OptionOrder => Self::OptionOrder { samples: samples(s, 3, 100)? },
            PropertyName::LabelFormat => Self::LabelFormat {
                styles: s.or("styles", Style::ALL.into(), list(0, any))?,
                aliases: s.or("aliases", BTreeMap::new(), aliases)?,
                samples: samples(s, 2, 100)?,
            },
            PropertyName::IrrelevantContext => Self::IrrelevantContext {
                fragments: fragments(s)?,
                insertions: s.or("insertions", 1, integer(1..=10))?,
                samples: samples(s, 2, 100)?,
            },
            PropertyName::RepeatedContext => Self::RepeatedContext {
                fragments: fragments(s)?,
                repeats: s.or("repeats", 3, integer(2..=20))?,
                samples: samples(s, 1, 100)?,
            },
            PropertyName::Whitespace => Self::Whitespace {
                edits: s.or("edits", 3, integer(1..=20))?,
                samples: samples(s, 2, 100)?,
            },
            PropertyName::Paraphrase => Self::Paraphrase {
                source: s.nested("source", ParaphraseSource::read)?.into(),
                samples: samples(s, 1, 20)?,
            },
            PropertyName::Inversion => Self::Inversion {
                rewrites: s.required("rewrites", list(1, rewrite))?,
                samples: samples(s, 1, 20)?,
            },
            PropertyName::Monotonic => Self::Monotonic {
                field: s.required("field", filled_text)?.into(),
                direction: s.or("direction", Direction::Increasing, any)?,
                deltas: s.or("deltas", vec![1.0], list(1, settings::positive(f64::INFINITY)))?,
            },
        })
    }
}
