//! The contract: a decision, the backends that answer it, and what they must achieve.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::decision::DecisionSpec;
use super::error::{Error, Result};
use super::json;
use super::settings::backend::BackendSettings;
use super::settings::evaluation::Evaluation;
use super::settings::gates::{Gates, Production, Regression, TestGate};
use super::settings::paraphrase::SourceSettings;
use super::settings::properties::{FuzzSettings, Properties};
use super::settings::routes::Routes;
use super::settings::scalars::Name;
use super::settings::section::{self, Read, Section, at};
use super::settings::tree;
use crate::calibrate::Standing;
use crate::data::Source;
use crate::policy::Pin;
use crate::{Digest, PolicyFile, Question};

const SCHEMA_VERSION: &str = "0.1";
const LARGEST: u64 = 1_000_000;
/// The name of the contract's `backend`.
pub(crate) const DEFAULT_BACKEND: &str = "default";

/// What to test and what it must achieve, read from YAML or JSON.
#[derive(Debug, Clone)]
pub struct Contract {
    pub(crate) path: PathBuf,
    pub(crate) decision: DecisionSpec,
    pub(crate) description: Option<String>,
    pub(crate) backends: BTreeMap<String, BackendSettings>,
    dataset: Option<String>,
    pub(crate) evaluation: Evaluation,
    pub(crate) gates: Gates<TestGate>,
    pub(crate) properties: Properties,
    pub(crate) fuzz: FuzzSettings,
    pub(crate) regression: Regression,
    pub(crate) production: Production,
    pub(crate) policy: Option<Routes>,
    pub(crate) policy_question: Option<PolicyQuestion>,
}

/// The decision as a gate's policy has it.
#[derive(Debug, Clone)]
pub(crate) struct PolicyQuestion {
    pub(crate) path: PathBuf,
    pub(crate) question: Question,
    pub(crate) pins: Vec<Pin>,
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
        let contract = parse(&text.content).and_then(|tree| Self::from_tree(&text.path, &tree));
        contract.map_err(|fault| Error::invalid(&text.path, section::shown(&fault)))
    }

    fn from_tree(path: &Path, tree: &Value) -> Read<Self> {
        const CONTRACT: &str = "a contract, which has schema_version, decision and backend";
        let mut section = Section::deserialize(tree).map_err(|_| format!("is not {CONTRACT}"))?;
        if tree.get("report_version").is_some() {
            return Err("is a report, not a contract; `curbi eval report` shows it".into());
        }
        if tree.get("decisions").is_some() {
            return Err(format!("has \"decisions\", as a gate's policy does; name {CONTRACT}"));
        }
        if section.required::<Value>("schema_version")? != SCHEMA_VERSION {
            return Err(format!(
                "schema_version: must be the string \"{SCHEMA_VERSION}\", in quotes"
            ));
        }
        // serde would also fill a struct from a list, by position.
        if let Some(name) = ["evaluation", "fuzz"].into_iter().find(|name| tree[name].is_array()) {
            return Err(at(name, "expected a mapping of names to values"));
        }
        let decision = section.required::<Section>("decision")?;
        let decision = decision.read(|s| Ok((DecisionSpec::read(s)?, s.get("description")?)));
        let (decision, description): (_, Option<String>) =
            decision.map_err(|f| at("decision", f))?;

        let backend =
            |place: &str, s| BackendSettings::read(place, s, &decision, description.as_deref());
        let default = backend("backend", section.required("backend")?)?;
        let mut backends = BTreeMap::from([(DEFAULT_BACKEND.to_owned(), default)]);
        for (Name(name), settings) in section.get::<BTreeMap<_, _>>("backends")? {
            let settings = backend(&format!("backends.{name}"), settings)?;
            if backends.insert(name, settings).is_some() {
                return Err(at("backends.default", "is the name of `backend`; choose another"));
            }
        }
        let routes = |s: Section| s.read(|s| Routes::read(s, |name| backends.contains_key(name)));
        let policy = section.get::<Option<_>>("policy")?.map(routes).transpose();
        let evaluation = section.get("evaluation")?;
        section.read(|section| {
            Ok(Self {
                path: path.to_owned(),
                dataset: section.get("dataset")?,
                gates: Gates::read(section, &decision, &evaluation)?,
                properties: section.nested("properties", |s| Properties::read(s, &decision))?,
                fuzz: section.get("fuzz")?,
                regression: section.nested("regression", Regression::read)?,
                production: section.nested("production", |s| Production::read(s, &evaluation))?,
                policy: policy.map_err(|fault| at("policy", fault))?,
                decision,
                description,
                backends,
                evaluation,
                policy_question: None,
            })
        })
    }

    /// Has a vendor sent the decision as `policy` words it, so that what is measured is what the
    /// gate will ask. The policy need not load as a gate yet.
    ///
    /// # Errors
    ///
    /// If the policy does not compile, or has no fixed wording under the decision's name.
    pub fn worded_by(self, policy: &PolicyFile) -> Result<Self> {
        let (path, name) = (policy.path.clone(), &self.decision.name);
        let standing =
            Standing::read(policy, name).map_err(|error| Error::invalid(&path, error))?;
        let unworded =
            || Error::invalid(&path, format!("questions.{name}: has no fixed wording to send"));
        let (question, pins) =
            (standing.question.ok_or_else(unworded)?, standing.decision.pins.clone());
        Ok(Self { policy_question: Some(PolicyQuestion { path, question, pins }), ..self })
    }

    /// The question that it is about.
    pub fn decision(&self) -> &DecisionSpec {
        &self.decision
    }

    /// Where its dataset is, if it names one.
    pub fn dataset_path(&self) -> Option<PathBuf> {
        self.dataset.as_ref().map(|path| self.folder().join(path))
    }

    /// The contract's own file, its dataset and paraphrase file, and the policy that words it.
    #[doc(hidden)]
    pub fn files(&self) -> Vec<PathBuf> {
        let paraphrases = match self.properties.paraphrase_source() {
            Some(Ok(SourceSettings::File(path))) => Some(self.folder().join(&**path)),
            _ => None,
        };
        let policy = self.policy_question.as_ref().map(|policy| policy.path.clone());
        let files = [Some(self.path.clone()), self.dataset_path(), paraphrases, policy];
        files.into_iter().flatten().collect()
    }

    /// What the paths in it are relative to.
    pub(crate) fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    pub(crate) fn fault(&self, fault: impl std::fmt::Display) -> Error {
        Error::invalid(&self.path, section::shown(&fault.to_string()))
    }

    /// A digest of what the contract means: layout, key order and spelled-out defaults aside.
    pub(crate) fn hash(&self) -> String {
        let meaning = json::text(&json::object! {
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

/// What a document says of the contract that it was made under.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct ContractInfo {
    #[serde(flatten)]
    pub(crate) decision: DecisionSpec,
    schema_version: String,
    pub(crate) hash: String,
    pub(crate) path: Option<String>,
}
