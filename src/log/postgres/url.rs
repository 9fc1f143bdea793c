//! A database's URL: where it is, how to reach it, and what to call it without its password.

use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;
use std::{env, fmt};

use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::Host;

use super::failure::causes;
use super::tls::{Mode, Tls};

const DEFAULT_SCHEMA: &str = "curbi";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
/// Shorter than the time for which gateways remember an idle connection.
const KEEPALIVE: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub(in crate::log) struct Url {
    /// The URL without its password.
    pub(in crate::log) name: PathBuf,
    pub(super) config: Config,
    pub(super) tls: Tls,
    /// It has only lower-case letters, digits and `_`, so it can stand in a statement.
    pub(super) schema: String,
    /// How long the server may take over one request.
    pub(super) timeout: Duration,
}

impl Url {
    /// An error says what is wrong. It quotes no value, since a slip may have put the password there.
    pub(in crate::log) fn parse(text: &str) -> Result<Self, String> {
        let (place, query) = text.split_once('?').unwrap_or((text, ""));
        let (protocol, rest) = place.split_once("://").unwrap_or_default();
        let (authority, database) = rest.split_once('/').unwrap_or((rest, ""));
        if database.contains('@') || query.contains('@') {
            return Err("write @ as %40, / as %2F and ? as %3F within a password or a value".into());
        }
        let (login, hosts) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (user, mut password) =
            login.split_once(':').map_or((login, None), |(user, word)| (user, Some(word)));
        let user = if user.is_empty() { String::new() } else { user.replace('@', "%40") + "@" };
        let place = format!("{protocol}://{user}{hosts}/{database}");

        let (mut shown, mut for_client) = (Vec::new(), Vec::new());
        let (mut schema, mut timeout) = (DEFAULT_SCHEMA.to_owned(), DEFAULT_TIMEOUT);
        let (mut tls, mut mode) = (Tls::default(), None);
        for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
            let (key, encoded) = parameter.split_once('=').ok_or("a parameter has no value")?;
            let value = percent_decode_str(encoded).decode_utf8_lossy();
            match &*percent_decode_str(key).decode_utf8_lossy() {
                "password" => {
                    password = Some(encoded);
                    continue;
                }
                "schema" => schema = schema_named(&value)?,
                "timeout" => timeout = seconds(&value)?,
                "sslmode" => mode = Some(value.parse()?),
                "sslrootcert" => tls.roots = Some(value.as_ref().into()),
                "sslcert" => tls.certificate = Some(value.as_ref().into()),
                "sslkey" => tls.key = Some(value.as_ref().into()),
                _ => for_client.push(parameter),
            }
            shown.push(parameter);
        }

        let config = with_query(&place, &for_client).parse();
        let mut config: Config = config.map_err(|error| {
            if query.contains("password=") { format!("{error}") } else { causes(&error) }
        })?;
        complete(&mut config, password, timeout)?;
        tls.mode = mode.unwrap_or_else(|| {
            if is_local(&config) && tls.roots.is_none() { Mode::Prefer } else { Mode::VerifyFull }
        });
        config.ssl_mode(tls.mode.into());
        Ok(Self { name: with_query(&place, &shown).into(), config, tls, schema, timeout })
    }
}

/// Adds what the URL leaves out, unless a guess could lead two hosts to different logs.
fn complete(
    config: &mut Config,
    password: Option<&str>,
    timeout: Duration,
) -> Result<(), &'static str> {
    if config.get_hosts().is_empty() {
        // TLS needs a name, even if it is only the address.
        for address in config.get_hostaddrs().to_vec() {
            config.host(address.to_string());
        }
    }
    if config.get_hosts().is_empty() || config.get_dbname().is_none() {
        return Err("it must name a host and a database, as postgres://USER@HOST/DATABASE does");
    }
    if let Some(password) = password.filter(|password| !password.is_empty()) {
        config.password(percent_decode_str(password).collect::<Vec<_>>());
    } else if let Some(password) = env::var_os("PGPASSWORD") {
        config.password(password.as_encoded_bytes());
    }
    if config.get_application_name().is_none() {
        config.application_name("curbi");
    }
    if config.get_connect_timeout().is_none() {
        // A host that has vanished must leave time for the next.
        config.connect_timeout(timeout.div_f64(config.get_hosts().len() as f64));
    }
    config.keepalives_idle(config.get_keepalives_idle().min(KEEPALIVE));
    Ok(())
}

fn is_local(config: &Config) -> bool {
    let is_local = |host: &Host| match host {
        Host::Tcp(name) => {
            name.eq_ignore_ascii_case("localhost")
                || name.parse().is_ok_and(|address: IpAddr| address.is_loopback())
        }
        #[cfg(unix)]
        Host::Unix(_) => true,
    };
    config.get_hosts().iter().all(is_local)
        && config.get_hostaddrs().iter().all(IpAddr::is_loopback)
}

fn schema_named(name: &str) -> Result<String, &'static str> {
    let is_plain = name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
    // The server would cut a longer name short, and `pg_temp` ends with the connection.
    (is_plain && (1..64).contains(&name.len()) && !name.starts_with("pg_"))
        .then(|| name.into())
        .ok_or("schema must be 1 to 63 lower-case letters, digits or _, and not start with pg_")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (1..=3600).contains(seconds));
    seconds.map(Duration::from_secs).ok_or("timeout must be 1 to 3600 whole seconds")
}

fn with_query(place: &str, parameters: &[&str]) -> String {
    if parameters.is_empty() { place.into() } else { format!("{place}?{}", parameters.join("&")) }
}

impl fmt::Debug for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Url").field(&self.name).finish()
    }
}
