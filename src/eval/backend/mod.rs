//! The models that a contract can name, behind one interface.

mod command;
pub(super) mod endpoint;
mod mock;
pub(super) mod model;
mod process;
mod protocol;
mod secrets;
mod vendor;
mod wording;

use std::fmt;

use itertools::Itertools;
use serde_json::{Value, json};

use self::command::Command;
use self::endpoint::Endpoint;
use self::mock::Mock;
use self::model::{Health, HealthStatus, Model, Reply, Request};
use self::protocol::{Http, PROTOCOL};
use self::vendor::Vendor;
use self::wording::Wording;
use super::answer::BackendInfo;
use super::contract::{Contract, DEFAULT_BACKEND};
use super::error::{CallError, Error, Result};
use super::json::text;
use super::settings::backend::ProviderSettings;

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
    /// A vendor's replies name the version behind an alias, and their numbers are rounded.
    pub(crate) is_vendor: bool,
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
        let fault = |fault: String| Error::backend(name, fault);
        let (mut identity, mut version) = (Some(text(settings)), None);
        let (model, model_name, details): (Box<dyn Model>, _, _) = match settings {
            ProviderSettings::Vendor(settings) => {
                let wording = Wording::new(contract, name, settings)?;
                identity = identity.map(|identity| identity + &wording.identity);
                let (details, model) = (wording.details(settings), settings.model.0.clone());
                let vendor = Vendor::open(settings, wording).map_err(fault)?;
                (Box::new(vendor), Some(model), details)
            }
            _ if contract.policy_question.is_some() => {
                let unworded = "is sent no wording; --policy is for a vendor";
                return Err(fault(format!("{} {unworded}", backend.provider)));
            }
            ProviderSettings::Mock(mock) => {
                (identity, version) = (None, mock.model_version.clone());
                let seed = serde_json::to_value(&mock.seed).unwrap_or(mock.seed.to_string().into());
                let bias = Some(*mock.position_bias).filter(|bias| *bias != 0.0);
                let details =
                    json!({"rules": mock.rules.len(), "seed": seed, "position_bias": bias});
                (Box::new(Mock::new(mock, &contract.decision)), Some(mock.model.clone()), details)
            }
            ProviderSettings::Http { endpoint, protocol } => {
                let details = json!({"protocol": PROTOCOL, "url": endpoint.url.public()});
                let http = Http(Endpoint::open(endpoint).map_err(fault)?, protocol.clone());
                (Box::new(http), protocol.model.clone(), details)
            }
            ProviderSettings::Command(_) if commands == Commands::Refused => {
                return Err(fault("runs a program; if you trust it, pass --allow-command".into()));
            }
            ProviderSettings::Command(command) => {
                // The arguments are left out, since they may hold a key.
                let details = json!({"protocol": PROTOCOL, "program": command.command.0[0]});
                let model = Box::new(Command::new(command, contract.folder()));
                (model, command.protocol.model.clone(), details)
            }
        };
        let info = info(name, &backend.provider, [model_name, version], &details);
        let is_vendor = matches!(settings, ProviderSettings::Vendor(_));
        Ok(Self { info, model, identity, is_vendor })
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
        let info = info(name, "custom", [None, None], &json!({}));
        Self { info, model: Box::new(model), identity: Some(name.to_owned()), is_vendor: false }
    }

    /// Its health, unless that is unhealthy.
    pub(crate) fn check_health(&self) -> Result<Health> {
        let health = self.model.health();
        if health.status != HealthStatus::Unhealthy {
            return Ok(health);
        }
        let detail = health.detail.iter().format("");
        let fault = format!("is unhealthy ({detail}); --no-healthcheck would ask it anyway");
        Err(Error::backend(&self.info.name, fault))
    }
}

impl fmt::Debug for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Backend").field("info", &self.info).finish_non_exhaustive()
    }
}

/// A description with the `details` that are not null.
fn info(name: &str, provider: &str, model: [Option<String>; 2], details: &Value) -> BackendInfo {
    let details = details.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    let details = details.map(|(name, value)| (name.clone(), value.clone())).collect();
    let [model, model_version] = model;
    BackendInfo { name: name.into(), provider: provider.into(), model, model_version, details }
}

/// Checks what opening each backend would, short of its keys.
pub(super) fn validate(contract: &Contract) -> Result<()> {
    contract.backends.iter().try_for_each(|(name, backend)| match &backend.settings {
        Ok(ProviderSettings::Vendor(vendor)) => Wording::new(contract, name, vendor).map(drop),
        Ok(_) => Ok(()),
        Err((fault, _)) => Err(contract.fault(fault)),
    })
}
