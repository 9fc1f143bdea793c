//! The models that a contract can name, behind one interface.

mod command;
pub(crate) mod endpoint;
mod label_map;
mod mock;
mod model;
mod process;
mod protocol;
mod secrets;
mod vendor;

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use self::command::{Command, CommandSettings};
use self::mock::{Mock, MockSettings};
pub(crate) use self::model::{Health, HealthStatus, Model, Shown, Void};
pub use self::model::{Reply, Request};
use self::protocol::{Http, HttpSettings};
use self::vendor::{Shape, Vendor, VendorSettings};
use super::contract::{Contract, DEFAULT_BACKEND};
use super::decision::Decision;
use super::error::{CallError, Error, Result};
use super::settings::{self, Read, Section};
use super::value::json_text;
use crate::text::{did_you_mean, nearest};

/// The most that one reply may hold.
const LARGEST_REPLY: u64 = 4 << 20;
const PROVIDERS: [&str; 5] = ["mock", "http", "systemone", "decisions", "command"];

fn reply_too_large() -> CallError {
    CallError::invalid(format!("the reply is larger than {} MiB", LARGEST_REPLY >> 20))
}

/// A backend as a contract describes it.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct BackendSettings {
    pub(crate) provider: String,
    /// A fault here matters only when the backend is used. It comes with the settings as written.
    settings: Result<ProviderSettings, (String, Value)>,
}

#[derive(Debug, Clone, Serialize)]
enum ProviderSettings {
    Mock(MockSettings),
    Http(HttpSettings),
    Vendor(VendorSettings),
    Command(CommandSettings),
}

impl BackendSettings {
    pub(crate) fn read(
        section: &mut Section,
        decision: &Decision,
        description: Option<&str>,
    ) -> Read<Self> {
        let provider = section.required("provider", settings::filled_text)?;
        let vendor = |shape, section: &mut Section| {
            VendorSettings::read(section, shape, decision, description)
                .map(ProviderSettings::Vendor)
        };
        let rest = section.rest();
        let settings = settings::section(|section| match provider.as_str() {
            "mock" => MockSettings::read(section, decision).map(ProviderSettings::Mock),
            "http" => HttpSettings::read(section, decision).map(ProviderSettings::Http),
            "systemone" => vendor(Shape::Systemone, section),
            "decisions" => vendor(Shape::Decisions, section),
            "command" => CommandSettings::read(section, decision).map(ProviderSettings::Command),
            other => {
                let (known, hint) = (PROVIDERS.join(", "), did_you_mean(nearest(other, PROVIDERS)));
                section.fault("provider", format!("{other:?} is not one of {known}{hint}"))
            }
        })(rest.clone());
        Ok(Self { provider, settings: settings.map_err(|fault| (fault, rest.value)) })
    }

    /// What is wrong with the provider's own settings.
    pub(crate) fn fault(&self) -> Option<&str> {
        self.settings.as_ref().err().map(|(fault, _)| fault.as_str())
    }
}

/// Whether a contract may start programs. It is data, and may have come in a pull request.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Commands {
    /// A `command` backend is an error.
    #[default]
    Refused,
    /// A `command` backend runs.
    Allowed,
}

/// A model that is ready to be asked.
pub struct Backend {
    pub(crate) info: BackendInfo,
    pub(crate) model: Box<dyn Model>,
    /// What a saved answer's backend must equal for the answer to be used again. `None` for the
    /// mock, whose answers cost nothing and take no time.
    pub(crate) identity: Option<String>,
    /// Whether the model's version is learnt from its replies.
    pub(crate) is_aliased: bool,
}

impl Backend {
    /// Opens the contract's backend `name`, or its default one, reading the keys that it names
    /// from the environment. Nothing is called yet.
    ///
    /// # Errors
    ///
    /// If there is no such backend, its settings are wrong, a variable is not set, or it is a
    /// command and those are refused.
    pub fn open(contract: &Contract, name: Option<&str>, commands: Commands) -> Result<Self> {
        let name = name.unwrap_or(DEFAULT_BACKEND);
        let backend = contract.backends.get(name).ok_or_else(|| {
            let known = itertools::join(contract.backends.keys(), ", ");
            contract.fault(format!("has no backend {name:?}; it has {known}"))
        })?;
        let settings = backend.settings.as_ref().map_err(|(fault, _)| contract.fault(fault))?;
        let info = BackendInfo::new(name, &backend.provider);
        let fault = |fault: String| Error::backend(name, fault);
        let (info, model): (_, Box<dyn Model>) = match settings {
            ProviderSettings::Mock(mock) => {
                (mock.describe(info), Box::new(Mock::new(mock, &contract.decision)))
            }
            ProviderSettings::Http(http) => {
                (http.describe(info), Box::new(Http::open(http).map_err(fault)?))
            }
            ProviderSettings::Vendor(vendor) => {
                (vendor.describe(info), Box::new(Vendor::open(vendor).map_err(fault)?))
            }
            ProviderSettings::Command(_) if commands == Commands::Refused => {
                return Err(fault("runs a program; if you trust it, pass --allow-command".into()));
            }
            ProviderSettings::Command(command) => {
                (command.describe(info), Box::new(Command::new(command, contract.folder())))
            }
        };
        let is_mock = matches!(settings, ProviderSettings::Mock(_));
        let identity = (!is_mock).then(|| json_text::of(settings));
        Ok(Self {
            info,
            model,
            identity,
            is_aliased: matches!(settings, ProviderSettings::Vendor(_)),
        })
    }

    /// A model of your own, which reports call `name`. It is called from several threads at once,
    /// and an error of its is that case's alone.
    ///
    /// ```
    /// use curbi_decisions::eval::{Backend, Reply, Request};
    ///
    /// let undecided = Backend::custom("undecided", |request: &Request<'_>| {
    ///     let share = 1.0 / request.labels().len() as f64;
    ///     Ok(Reply::new(request.labels().map(|_| share)))
    /// });
    /// ```
    pub fn custom(
        name: &str,
        model: impl Fn(&Request<'_>) -> Result<Reply, CallError> + Send + Sync + 'static,
    ) -> Self {
        let (info, identity) = (BackendInfo::new(name, "custom"), Some(name.to_owned()));
        Self { info, model: Box::new(model), identity, is_aliased: false }
    }

    /// Its health, unless that is unhealthy.
    pub(crate) fn check_health(&self) -> Result<Health> {
        let health = self.model.health();
        if health.status != HealthStatus::Unhealthy {
            return Ok(health);
        }
        let detail = health.detail.unwrap_or_default();
        let fault = format!("is unhealthy ({detail}); --no-healthcheck would ask it anyway");
        Err(Error::backend(&self.info.name, fault))
    }
}

impl fmt::Debug for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Backend").field("info", &self.info).finish_non_exhaustive()
    }
}

/// What a document says of the backend that answered.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct BackendInfo {
    pub(crate) name: String,
    pub(crate) provider: String,
    pub(crate) model: Option<String>,
    pub(crate) model_version: Option<String>,
    #[serde(default)]
    pub(crate) details: Map<String, Value>,
}

impl BackendInfo {
    fn new(name: &str, provider: &str) -> Self {
        let (name, provider) = (name.to_owned(), provider.to_owned());
        Self { name, provider, model: None, model_version: None, details: Map::new() }
    }

    fn model(self, model: Option<&str>) -> Self {
        Self { model: model.map(str::to_owned), ..self }
    }

    pub(crate) fn detail(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.details.insert(name.to_owned(), value.into());
        self
    }
}

impl fmt::Display for BackendInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name, self.provider)?;
        [&self.model, &self.model_version]
            .into_iter()
            .flatten()
            .try_for_each(|m| write!(f, " · {m}"))
    }
}
