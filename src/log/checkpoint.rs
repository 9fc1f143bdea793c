//! A signed length and head, which shows what a chain cannot.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ed25519_dalek::{Signature, Signer};
use time::OffsetDateTime;

use super::line::count;
use super::{FaultKind, Head, LogError, PrivateKey, PublicKey, Reader, Verified};
use crate::gate::Timestamp;
use crate::json::{
    FromJson, Json, ReadError, Stored, Value, Writer, members, serde_through_json, to_line,
    without_bom,
};

/// A log's length and head, signed. Keep it where the log's writers cannot reach it.
///
/// ```
/// use curbi_decisions::log::{Checkpoint, Log, PrivateKey, Reader};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("verdicts.jsonl");
/// # Log::open(&path)?;
/// let key = PrivateKey::create(folder.path().join("audit.key"))?;
/// let verified = Reader::open([&path])?.verify()?;
/// let kept = Checkpoint::sign(&verified, &key, time::OffsetDateTime::now_utc()).to_json();
///
/// Reader::open([&path])?.verify_against(&Checkpoint::from_json(kept)?, &key.public_key())?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Checkpoint {
    head: Head,
    signed_at: Timestamp,
    signature: Signature,
}

/// A text that is not a checkpoint of a format that this release knows.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("not a checkpoint ({0}); name a file that holds what `curbi log checkpoint` printed")]
pub struct InvalidCheckpoint(ReadError);

impl Checkpoint {
    /// Signs the head of a log that has been verified, at the time `now`.
    pub fn sign(log: &Verified, key: &PrivateKey, now: OffsetDateTime) -> Self {
        let (head, signed_at) = (log.head(), now.into());
        Self { signature: key.0.sign(message(head, &signed_at).as_bytes()), head, signed_at }
    }

    /// The length and head that it vouches for.
    pub fn head(&self) -> Head {
        self.head
    }

    /// When it was signed, by the signer's clock.
    pub fn signed_at(&self) -> &Timestamp {
        &self.signed_at
    }

    /// One line of JSON.
    pub fn to_json(&self) -> String {
        to_line(self)
    }

    /// Reads a checkpoint back, however its JSON is laid out. The signature is checked when it is used.
    ///
    /// # Errors
    ///
    /// If a member is missing, unknown or of the wrong type.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self, InvalidCheckpoint> {
        Self::from_text(without_bom(json.as_ref())).map_err(InvalidCheckpoint)
    }
}

fn message(Head { entries, hash }: Head, signed_at: &Timestamp) -> String {
    format!("curbi checkpoint 1\n{entries}\n{hash}\n{signed_at}\n")
}

impl Reader<'_> {
    /// [`verify`](Self::verify), and checks that the chain passes through the checkpoint's head. It
    /// may have grown since.
    ///
    /// # Errors
    ///
    /// A [`Fault`](super::Fault) if the log is not intact, the checkpoint is not `key`'s, or the log
    /// is not the one that was signed. Otherwise why a file cannot be read.
    pub fn verify_against(
        self,
        checkpoint: &Checkpoint,
        key: &PublicKey,
    ) -> Result<Verified, LogError> {
        let Checkpoint { head, signed_at, signature } = checkpoint;
        let genuine = key.0.verify_strict(message(*head, signed_at).as_bytes(), signature);
        genuine.map_err(|_| FaultKind::BadSignature)?;

        // A file that merely starts at the signed head holds none of what was signed, and anyone
        // could write its first line.
        let mut is_passed = *head == Head::origin();
        let verified = self.for_each_line(|_, link| {
            is_passed |= link.after == *head;
            Ok(())
        })?;
        let (signed, found) = (head.entries, verified.head().entries);
        match verified.starts_after().map(|start| start.entries) {
            _ if is_passed => Ok(verified),
            _ if signed > found => Err(FaultKind::CutOff { signed, found }.into()),
            Some(start) if signed <= start => Err(FaultKind::StartsLater { signed, start }.into()),
            _ => Err(FaultKind::Rewritten { signed }.into()),
        }
    }
}

impl Json for Checkpoint {
    fn write(&self, out: &mut Writer) {
        members!(out, {
            "curbi_checkpoint": 1.0,
            "entries": self.head.entries,
            "head": self.head.hash,
            "signed_at": self.signed_at.as_str(),
            "signature": BASE64_STANDARD.encode(self.signature.to_bytes()),
        });
    }
}

impl FromJson for Checkpoint {
    fn from_members(stored: Stored<'_>) -> Result<Self, ReadError> {
        stored.required("curbi_checkpoint", |format| format.as_f64().filter(|&n| n == 1.0))?;
        let entries = stored.required("entries", count)?;
        Ok(Self {
            head: Head { entries, hash: stored.required("head", Value::parsed)? },
            signed_at: stored.required("signed_at", Value::parsed)?,
            signature: stored.required("signature", |text| {
                Signature::from_slice(&BASE64_STANDARD.decode(text.as_str()?).ok()?).ok()
            })?,
        })
    }
}

serde_through_json!(Checkpoint, Checkpoint::from_json);
