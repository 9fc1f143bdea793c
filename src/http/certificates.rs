//! Which certificate authorities are trusted.

use ureq::tls::{Certificate, RootCerts};

use super::{EnvironmentError, variable};

/// Those that `SSL_CERT_FILE` and `SSL_CERT_DIR` name, or else the system's.
pub(super) fn trusted() -> Result<RootCerts, EnvironmentError> {
    let named = ["SSL_CERT_FILE", "SSL_CERT_DIR"].into_iter().find(|name| variable(name).is_some());
    if named.is_none() && cfg!(any(windows, target_vendor = "apple")) {
        // These systems fetch and distrust authorities on demand, so no list would be right.
        return Ok(RootCerts::PlatformVerifier);
    }
    let found = rustls_native_certs::load_native_certs();
    if !found.certs.is_empty() {
        return Ok(found.certs.iter().map(|der| Certificate::from_der(der).to_owned()).into());
    }
    // A slim container has no certificates. The client then uses its copy of Mozilla's list.
    let Some(variable) = named else { return Ok(RootCerts::WebPki) };
    let cause = found.errors.first().map_or("none is in PEM form".into(), ToString::to_string);
    Err(EnvironmentError::Certificates { variable, cause })
}
