//! Ed25519 keys for checkpoints, in the PEM files that OpenSSL reads and writes.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use ed25519_dalek::pkcs8::spki::der::pem::LineEnding;
use ed25519_dalek::pkcs8::{
    DecodePrivateKey, DecodePublicKey, EncodePrivateKey, EncodePublicKey, KeypairBytes,
};
use ed25519_dalek::{SigningKey, VerifyingKey};

use super::LogError;
use super::file::{private, sync_folder};
use crate::json::without_bom;

/// Signs checkpoints. `Debug` shows only its public half.
#[derive(Debug)]
pub struct PrivateKey(pub(super) SigningKey);

/// Checks the checkpoints that its [`PrivateKey`] signed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PublicKey(pub(super) VerifyingKey);

/// A text that is not the key that was wanted. `Display` quotes nothing of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum KeyError {
    /// A public key, where the private one is needed.
    #[error("is a public key; signing needs the private one, whose name has no .pub")]
    Public,
    /// A private key, where the public one is needed.
    #[error("is a private key; verifying needs the public one, whose name ends in .pub")]
    Private,
    /// Anything else, such as an RSA key or one under a passphrase.
    #[error("not an unencrypted Ed25519 key in PEM; `curbi keygen` makes one")]
    Other,
}

impl PrivateKey {
    /// Makes a key pair, and writes it to `path`, for its owner's eyes only, and to
    /// [`PublicKey::path_beside`] that.
    ///
    /// # Errors
    ///
    /// If either file exists or cannot be written. Neither is then made or changed.
    pub fn create(path: impl AsRef<Path>) -> Result<Self, LogError> {
        let path = path.as_ref();
        let failed = LogError::io("make a key for", path);
        // OpenSSL 3.0 refuses a private key that carries its public half.
        let mut pair = KeypairBytes { secret_key: [0; 32], public_key: None };
        getrandom::fill(&mut pair.secret_key).map_err(|error| failed(error.into()))?;
        let key = Self(SigningKey::from_bytes(&pair.secret_key));
        let secret = pair.to_pkcs8_pem(LineEnding::LF).map_err(io::Error::other).map_err(failed)?;
        let public = key.public_key().0.to_public_key_pem(LineEnding::LF);
        let public = public.map_err(io::Error::other).map_err(failed)?;

        write_new(private(), path, &secret)?;
        write_new(OpenOptions::new(), &PublicKey::path_beside(path), &public).inspect_err(
            |_| {
                let _ = fs::remove_file(path);
            },
        )?;
        sync_folder(path).map(|()| key)
    }

    /// Reads a PKCS#8 key.
    ///
    /// # Errors
    ///
    /// If `pem` is anything else.
    pub fn from_pem(pem: impl AsRef<[u8]>) -> Result<Self, KeyError> {
        let pem = text(pem.as_ref())?;
        SigningKey::from_pkcs8_pem(pem).map(Self).map_err(|_| {
            VerifyingKey::from_public_key_pem(pem).map_or(KeyError::Other, |_| KeyError::Public)
        })
    }

    /// Its public half.
    pub fn public_key(&self) -> PublicKey {
        PublicKey(self.0.verifying_key())
    }
}

impl PublicKey {
    /// Reads a key as `openssl pkey -pubout` writes it.
    ///
    /// # Errors
    ///
    /// If `pem` is anything else.
    pub fn from_pem(pem: impl AsRef<[u8]>) -> Result<Self, KeyError> {
        let pem = text(pem.as_ref())?;
        VerifyingKey::from_public_key_pem(pem).map(Self).map_err(|_| {
            SigningKey::from_pkcs8_pem(pem).map_or(KeyError::Other, |_| KeyError::Private)
        })
    }

    /// The private key's path with `.pub` added.
    pub fn path_beside(private: impl AsRef<Path>) -> PathBuf {
        private.as_ref().with_added_extension("pub")
    }
}

fn text(pem: &[u8]) -> Result<&str, KeyError> {
    str::from_utf8(without_bom(pem).trim_ascii()).map_err(|_| KeyError::Other)
}

fn write_new(mut options: OpenOptions, path: &Path, text: &str) -> Result<(), LogError> {
    let failed = LogError::io("create", path);
    let mut file = options.write(true).create_new(true).open(path).map_err(failed)?;
    file.write_all(text.as_bytes()).and_then(|()| file.sync_all()).map_err(|error| {
        let _ = fs::remove_file(path);
        failed(error)
    })
}
