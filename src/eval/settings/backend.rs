//! A backend, as a contract describes it.
//!
//! What these serialize to is part of the key of each answer in a `.partial` file, so it must stay
//! as it is.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::endpoint::EndpointSettings;
use super::scalars::{
    AnyInteger, Distance, Filled, Label, NonEmpty, Probability, Scalar, Timeout, Tolerance,
};
use super::section::{Read, Section, at};
use crate::Provider;
use crate::eval::answer::Distribution;
use crate::eval::decision::{DecisionSpec, DecisionType};
use crate::normalize::Dialect;
use crate::text::{did_you_mean, nearest};

const PROVIDERS: [&str; 6] = ["mock", "http", "command", "systemone", "decisions", "openai"];

#[derive(Debug, Clone, Serialize)]
pub(crate) struct BackendSettings {
    pub(crate) provider: String,
    /// A fault here matters only when the backend is used. It comes with the settings as written.
    pub(crate) settings: Result<ProviderSettings, (String, Map<String, Value>)>,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) enum ProviderSettings {
    Mock(MockSettings),
    Http { endpoint: EndpointSettings, protocol: Naming },
    Vendor(VendorSettings),
    Command(CommandSettings),
}

impl BackendSettings {
    /// Reads the section at `place`.
    pub(crate) fn read(
        place: &str,
        mut section: Section,
        decision: &DecisionSpec,
        description: Option<&str>,
    ) -> Read<Self> {
        let Filled(provider) = section.required("provider").map_err(|fault| at(place, fault))?;
        let written = section.members.clone();
        let vendor = |shape, section: &mut Section| {
            VendorSettings::read(section, shape, decision, description)
                .map(ProviderSettings::Vendor)
        };
        let settings = section.read(|section| match provider.as_str() {
            "mock" => MockSettings::read(section, decision).map(ProviderSettings::Mock),
            "http" => Ok(ProviderSettings::Http {
                endpoint: EndpointSettings::read(section)?,
                protocol: Naming::read(section, decision)?,
            }),
            "systemone" => vendor(Shape::Systemone, section),
            "decisions" => vendor(Shape::Decisions, section),
            "command" => Ok(ProviderSettings::Command(CommandSettings {
                command: section.required("command")?,
                timeout_s: section.get("timeout_s")?,
                protocol: Naming::read(section, decision)?,
            })),
            "openai" => vendor(Shape::Named(Provider::OPENAI), section),
            label if Dialect::of(label).is_some() => {
                vendor(Shape::Named(Provider::new(label)), section)
            }
            other => {
                let known = PROVIDERS.into_iter().chain(Dialect::LABELS.map(|(label, _)| label));
                let (hint, known) =
                    (did_you_mean(nearest(other, known.clone())), known.format(", "));
                Err(at("provider", format!("{other:?} is not one of {known}{hint}")))
            }
        });
        Ok(Self { provider, settings: settings.map_err(|fault| (at(place, fault), written)) })
    }
}

/// What a backend calls its model and the contract's labels.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Naming {
    pub(crate) model: Option<String>,
    pub(crate) label_map: LabelMap,
}

/// From the backend's label to the contract's, one to one. Other labels pass unchanged.
pub(crate) type LabelMap = BTreeMap<String, Label>;

impl Naming {
    fn read(section: &mut Section, decision: &DecisionSpec) -> Read<Self> {
        let label_map: LabelMap = section.get("label_map")?;
        for (theirs, ours) in &label_map {
            decision.labels.find(ours).map_err(|fault| at("label_map", at(theirs, fault)))?;
        }
        if !label_map.values().map(|label| &label.0).all_unique() {
            return Err(at("label_map", "must not map two labels to one"));
        }
        Ok(Self { model: section.get("model")?, label_map })
    }
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct CommandSettings {
    /// The program, then its arguments.
    pub(crate) command: NonEmpty<Scalar>,
    pub(crate) timeout_s: Timeout<30>,
    pub(crate) protocol: Naming,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) enum Shape {
    /// Any server of that shape.
    Systemone,
    Decisions,
    /// One vendor, by the label that a policy pins it with.
    Named(Provider),
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct VendorSettings {
    pub(crate) shape: Shape,
    pub(crate) endpoint: EndpointSettings,
    pub(crate) model: Filled,
    pub(crate) instructions: Option<String>,
    pub(crate) label_map: LabelMap,
}

impl VendorSettings {
    fn read(
        section: &mut Section,
        shape: Shape,
        decision: &DecisionSpec,
        description: Option<&str>,
    ) -> Read<Self> {
        let (endpoint, model) = (EndpointSettings::read(section)?, section.required("model")?);
        let Naming { label_map, .. } = Naming::read(section, decision)?;
        if decision.kind == DecisionType::Noul && !label_map.is_empty() {
            return Err(at("label_map", "has no use here: a noul question sends no labels"));
        }
        let instructions = section.get::<Option<Filled>>("instructions")?.map(|text| text.0);
        let instructions =
            instructions.or(description.filter(|text| !text.is_empty()).map(Into::into));
        Ok(Self { shape, endpoint, model, instructions, label_map })
    }
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct MockSettings {
    pub(crate) model: String,
    pub(crate) model_version: Option<String>,
    /// What each rule looks for, and its probabilities in the labels' order.
    pub(crate) rules: Vec<(String, Vec<f64>)>,
    pub(crate) default: Option<Vec<f64>>,
    pub(crate) seed: AnyInteger,
    pub(crate) position_bias: Probability,
}

impl MockSettings {
    fn read(section: &mut Section, decision: &DecisionSpec) -> Read<Self> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Rule {
            contains: Filled,
            probabilities: BTreeMap<String, Distance>,
        }
        let answer = |place: String, numbers: BTreeMap<String, Distance>| {
            let numbers =
                decision.labels.arrange(numbers.into_iter().map(|(label, p)| (label, *p)));
            let answer =
                numbers.and_then(|numbers| Distribution::new(numbers, *Tolerance::default()));
            answer.map(|answer| answer.probabilities().to_vec()).map_err(|fault| at(place, fault))
        };
        let rules = section.get::<Vec<Rule>>("rules")?.into_iter().enumerate().map(|(at, rule)| {
            let numbers = answer(format!("rules[{at}].probabilities"), rule.probabilities)?;
            Ok((rule.contains.0, numbers))
        });
        let default = section.get::<Option<_>>("default")?.map(|p| answer("default".into(), p));
        let model = section.get::<Option<String>>("model")?.filter(|name| !name.is_empty());
        Ok(Self {
            model: model.unwrap_or_else(|| "mock".into()),
            model_version: section.get("model_version")?,
            rules: rules.collect::<Read<_>>()?,
            default: default.transpose()?,
            seed: section.get("seed")?,
            position_bias: section.get("position_bias")?,
        })
    }
}
