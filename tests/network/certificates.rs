//! Which servers are trusted.

use crate::servers::Server;
use crate::{AUTHORITY, CALLERS, refused};

#[test]
fn a_private_authority_is_trusted_once_a_variable_names_it() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy(AUTHORITY, folder.path().join("authority.pem")).unwrap();
    for call in CALLERS {
        let server = Server::https();
        refused(call(&server.url("https"), &[]), "certificate");
        assert!(server.seen().is_empty());

        call(&server.url("https"), &[("SSL_CERT_FILE", AUTHORITY)]).success();
        call(&server.url("https"), &[("SSL_CERT_DIR", folder.path().to_str().unwrap())]).success();
        assert_eq!(server.seen().len(), 2);
    }
}

#[test]
fn a_trusted_certificate_must_still_be_for_the_host() {
    for call in CALLERS {
        let server = Server::https();
        let url = format!("https://127.0.0.1:{}", server.port);
        refused(call(&url, &[("SSL_CERT_FILE", AUTHORITY)]), "not valid for name");
        assert!(server.seen().is_empty());
    }
}

#[test]
fn a_file_without_certificates_is_named_as_the_cause() {
    let server = Server::https();
    let not_pem = concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml");
    for call in CALLERS {
        for (file, cause) in [("missing.pem", "missing.pem"), (not_pem, "none is in PEM form")] {
            let message = refused(call(&server.url("https"), &[("SSL_CERT_FILE", file)]), cause);
            assert!(message.contains("SSL_CERT_FILE"));
        }
        call(&Server::http().url("http"), &[("SSL_CERT_FILE", "missing.pem")]).success();
    }
}
