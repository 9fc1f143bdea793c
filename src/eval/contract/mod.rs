//! The contract: a decision, the backends that answer it, and what they must achieve.

mod tree;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::backend::BackendSettings;
use super::checks::Gates;
use super::decision::{self, Decision};
use super::diff::Regression;
use super::error::{Error, Result};
use super::fuzz::{FuzzSettings, Properties};
use super::metrics::{Evaluation, Metrics};
use super::production::Production;
use super::read::Source;
use super::routing::Policy;
use super::settings::{self, Field, Read, Section};
use super::value::json_text;
use crate::Digest;
use crate::eval::render::object;

const SCHEMA_VERSION: &str = "0.1";
const LARGEST: u64 = 1_000_000;
/// The name of the contract's `backend`.
pub(crate) const DEFAULT_BACKEND: &str = "default";

/// What to test and what it must achieve, read from YAML or JSON.
#[derive(Debug, Clone)]
pub struct Contract {
    pub(crate) path: PathBuf,
    pub(crate) decision: Decision,
    pub(crate) description: Option<String>,
    pub(crate) backends: BTreeMap<String, BackendSettings>,
    dataset: Option<String>,
    pub(crate) evaluation: Evaluation,
    pub(crate) gates: Gates<Metrics>,
    pub(crate) properties: Properties,
    pub(crate) fuzz: FuzzSettings,
    pub(crate) regression: Regression,
    pub(crate) production: Production,
    pub(crate) policy: Option<Policy>,
}

impl Contract {
    /// Reads a contract: JSON if it is named `.json`, else YAML.
    ///
    /// # Errors
    ///
    /// If it cannot be read, or has a field that is unknown, repeated, missing or out of range. A
    /// backend's own settings are checked when it is opened.
    pub fn read(source: Source) -> Result<Self> {
        let parse = if source.suffix() == "json" { tree::from_json } else { tree::from_yaml };
        if matches!(source.suffix().as_str(), "jsonl" | "csv") {
            let fault = "is data, not a contract; name the contract first, and data with --dataset";
            return Err(Error::invalid(&source.path, fault));
        }
        let text = source.text_up_to(LARGEST)?;
        let rule = "is not a contract: expected schema_version, decision and backend";
        let read = settings::section(|section| Self::from_section(&text.path, section));
        parse(&text.content)
            .and_then(
                |tree| if tree.is_object() { read(Field::new("", tree)) } else { Err(rule.into()) },
            )
            .map_err(|fault| Error::invalid(&text.path, fault))
    }

    fn from_section(path: &Path, section: &mut Section) -> Read<Self> {
        if section.optional("report_version", Ok)?.is_some() {
            return Err("is a report, not a contract; `curbi eval report` shows it".into());
        }
        if section.optional("decisions", Ok)?.is_some() {
            let contract = "a contract, which has schema_version, decision and backend";
            return Err(format!("has \"decisions\", as a gate's policy does; name {contract}"));
        }
        let rule = format!("must be the string \"{SCHEMA_VERSION}\", in quotes");
        let is_known = |version: &Value| version == SCHEMA_VERSION;
        section.required("schema_version", settings::such_that(settings::any, is_known, rule))?;
        let (decision, description) = section.required(
            "decision",
            settings::section(|section| {
                Ok((Decision::read(section)?, section.optional("description", settings::text)?))
            }),
        )?;
        let backends = read_backends(section, &decision, description.as_deref())?;
        let evaluation = section.nested("evaluation", Evaluation::read)?;
        let policy = settings::section(|section| Policy::read(section, &backends));
        Ok(Self {
            path: path.to_owned(),
            dataset: section.optional("dataset", settings::text)?,
            gates: Metrics::read_gates(section, &decision, &evaluation)?,
            properties: section.nested("properties", |s| Properties::read(s, &decision))?,
            fuzz: section.nested("fuzz", FuzzSettings::read)?,
            regression: section.nested("regression", Regression::read)?,
            production: section.nested("production", |s| Production::read(s, &evaluation))?,
            policy: section.optional("policy", policy)?,
            decision,
            description,
            backends,
            evaluation,
        })
    }

    /// The question that it is about.
    pub fn decision(&self) -> &Decision {
        &self.decision
    }

    /// Where its dataset is, if it names one.
    pub fn dataset_path(&self) -> Option<PathBuf> {
        self.dataset.as_ref().map(|path| self.folder().join(path))
    }

    /// The contract's own file, and the dataset and paraphrase file that it names.
    pub fn files(&self) -> Vec<PathBuf> {
        let paraphrases = self.properties.paraphrase_source().and_then(|source| source.file(self));
        [Some(self.path.clone()), self.dataset_path(), paraphrases].into_iter().flatten().collect()
    }

    /// What the paths in it are relative to.
    pub(crate) fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    pub(crate) fn fault(&self, fault: impl std::fmt::Display) -> Error {
        Error::invalid(&self.path, fault)
    }

    /// A digest of what the contract means: layout, key order and spelled-out defaults aside.
    pub fn hash(&self) -> String {
        let meaning = json_text::of(&object! {
            decision: &self.decision,
            description: &self.description,
            backends: &self.backends,
            dataset: &self.dataset,
            evaluation: &self.evaluation,
            gates: &self.gates,
            properties: &self.properties,
            fuzz: &self.fuzz,
            regression: &self.regression,
            production: &self.production,
            policy: &self.policy,
        });
        Digest::of_bytes(meaning.as_bytes()).to_string()
    }

    pub(crate) fn info(&self) -> ContractInfo {
        ContractInfo {
            decision: self.decision.clone(),
            schema_version: SCHEMA_VERSION.to_owned(),
            hash: self.hash(),
            path: Some(self.path.display().to_string()),
        }
    }
}

fn read_backends(
    section: &mut Section,
    decision: &Decision,
    description: Option<&str>,
) -> Read<BTreeMap<String, BackendSettings>> {
    let backend = settings::section(|s| BackendSettings::read(s, decision, description));
    let default = section.required("backend", &backend)?;
    let mut backends = section.or("backends", BTreeMap::new(), settings::mapping(&backend))?;
    for name in backends.keys() {
        decision::name(Field::new(format!("backends.{name}"), name.as_str().into()))?;
    }
    if backends.insert(DEFAULT_BACKEND.to_owned(), default).is_some() {
        return section.fault("backends.default", "that name belongs to `backend`; choose another");
    }
    Ok(backends)
}

/// What a document says of the contract that it was made under.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct ContractInfo {
    #[serde(flatten)]
    pub(crate) decision: Decision,
    schema_version: String,
    pub(crate) hash: String,
    pub(crate) path: Option<String>,
}
