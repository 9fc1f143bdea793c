//! The hash chain: how a line is sealed to the one before it, and how a seal is checked.
//!
//! The seal ends the line, so that all but its last bytes are hashed before the file is locked.

use std::io::Write;

use sha2::{Digest as _, Sha256};

use super::{FaultKind, LogError};
use crate::json::{Digest, Json, Writer, members, write_line};
use crate::word::words;

/// The most bytes that an entry may have: 1 GiB, which is sixteen of the largest bodies.
pub const MAX_ENTRY_BYTES: usize = 1 << 30;

/// How every line starts, in any format.
pub(super) const MAGIC: &[u8] = br#"{"curbi_log":"#;

words! {
    /// What a line records. Format 1 has only the first two.
    pub(super) enum Kind {
        Verdict = "verdict",
        Rotation = "rotation",
        Review = "review",
        Draw = "draw",
        Labels = "labels",
        Withdrawal = "withdrawal",
        Forgetting = "forgetting",
    }
}

impl Kind {
    /// The format and the kind with which `line` starts.
    pub(super) fn of(line: &[u8]) -> Option<(u8, Self)> {
        let (format, rest) = line.strip_prefix(MAGIC)?.split_first()?;
        let rest = rest.strip_prefix(br#","kind":""#)?;
        let (word, rest) = rest.split_at(rest.iter().position(|&byte| byte == b'"')?);
        match (format, Self::named(word).filter(|_| rest.starts_with(b"\","))?) {
            (b'1', kind @ (Self::Verdict | Self::Rotation)) => Some((1, kind)),
            (b'2', kind) => Some((2, kind)),
            _ => None,
        }
    }
}

const ENTRIES: &str = r#","entries":"#;
const PREVIOUS: &str = r#","previous":"#;
const HASH: &str = r#","hash":"#;
const QUOTED_DIGEST_BYTES: usize = r#""sha256:""#.len() + 64;
/// No seal is longer.
pub(super) const SEAL_BYTES: usize = 256;
/// About the most that a verdict's closing members take.
const CLOSING_BYTES: usize = 256;

/// A place in a chain. Its hash depends on every byte up to there, in earlier files too.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Head {
    pub(super) entries: u64,
    pub(super) hash: Digest,
}

impl Head {
    /// Where every chain begins.
    pub(super) fn origin() -> Self {
        Self { entries: 0, hash: [0; 32].into() }
    }

    /// How many verdicts the chain holds up to here.
    pub fn entries(&self) -> u64 {
        self.entries
    }

    /// The hash of the last line.
    pub fn hash(&self) -> Digest {
        self.hash
    }
}

impl Json for Head {
    fn write(&self, out: &mut Writer) {
        members!(out, { "entries": self.entries, "head": self.hash });
    }
}

/// A line that lacks only its seal.
pub(super) struct Draft {
    bytes: Vec<u8>,
    hasher: Sha256,
}

impl Draft {
    pub(super) fn new(object: &impl Json) -> Self {
        Self::with_capacity(object.size_hint(), object)
    }

    pub(super) fn with_capacity(capacity: usize, object: &impl Json) -> Self {
        let mut bytes = Vec::with_capacity(capacity);
        write_line(object, &mut bytes);
        bytes.truncate(bytes.len() - "}\n".len());
        Self { hasher: Sha256::new_with_prefix(&bytes), bytes }
    }

    pub(super) fn sealed_len(&self) -> usize {
        self.bytes.len() + CLOSING_BYTES + SEAL_BYTES
    }

    pub(super) fn check_size(&self) -> Result<(), LogError> {
        if self.sealed_len() > MAX_ENTRY_BYTES { Err(LogError::TooLarge) } else { Ok(()) }
    }

    /// Appends the line that follows `head` to `out`, and returns the new head. `closing` has the
    /// members that are known only under the lock, each after a comma.
    pub(super) fn seal(&self, closing: &[u8], head: Head, out: &mut Vec<u8>) -> Head {
        let is_verdict = matches!(Kind::of(&self.bytes), Some((_, Kind::Verdict)));
        let entries = head.entries.saturating_add(is_verdict.into());
        out.extend_from_slice(&self.bytes);
        let seal = out.len();
        out.extend_from_slice(closing);
        // Writing to a `Vec` cannot fail.
        let _ = write!(out, "{ENTRIES}{entries}{PREVIOUS}\"{}\"", head.hash);
        let hash = Digest::finish(self.hasher.clone().chain_update(out.split_at(seal).1));
        let _ = writeln!(out, "{HASH}\"{hash}\"}}");
        Head { entries, hash }
    }
}

/// What a line that matches its own hash says of its place in the chain.
#[derive(Debug, Clone, Copy)]
pub(super) struct Link {
    pub(super) format: u8,
    pub(super) kind: Kind,
    pub(super) before: Head,
    pub(super) after: Head,
}

impl Link {
    /// Checks a line, given with its line feed.
    pub(super) fn of(line: &[u8]) -> Result<Self, FaultKind> {
        let line = line.strip_suffix(b"\n").ok_or(FaultKind::Torn)?;
        let unsealed =
            if line.ends_with(b"}\r") { FaultKind::LineEnding } else { FaultKind::Altered };
        let (covered, hash) =
            line.strip_suffix(b"}").and_then(|line| last_digest(line, HASH)).ok_or(unsealed)?;
        if Digest::of_bytes(covered) != hash {
            return Err(FaultKind::Altered);
        }
        let (format, kind) = Kind::of(line).ok_or(FaultKind::UnknownFormat)?;
        let added = u64::from(kind == Kind::Verdict);
        let read = || {
            let (rest, previous) = last_digest(covered, PREVIOUS)?;
            let entries = last_count(rest)?;
            let before = Head { entries: entries.checked_sub(added)?, hash: previous };
            Some(Self { format, kind, before, after: Head { entries, hash } })
        };
        read().ok_or(FaultKind::Altered)
    }
}

/// Whether `bytes` end in the seal that leads to `head`.
pub(super) fn ends_at(bytes: &[u8], head: Head) -> bool {
    let hash = bytes.strip_suffix(b"}\n").and_then(|line| last_digest(line, HASH));
    hash.is_some_and(|(_, hash)| hash == head.hash)
}

/// The count in a line's seal, unchecked.
pub(super) fn entries_of(line: &[u8]) -> Option<u64> {
    let digests = PREVIOUS.len() + HASH.len() + 2 * QUOTED_DIGEST_BYTES + "}\n".len();
    last_count(line.get(..line.len().checked_sub(digests)?)?)
}

/// The number of entries with which `text` ends.
fn last_count(text: &[u8]) -> Option<u64> {
    let (rest, count) = text.split_at(text.iter().rposition(|b| !b.is_ascii_digit())? + 1);
    str::from_utf8(count).ok()?.parse().ok().filter(|_| rest.ends_with(ENTRIES.as_bytes()))
}

/// Splits `key` and a quoted digest off the end of `text`.
fn last_digest<'t>(text: &'t [u8], key: &str) -> Option<(&'t [u8], Digest)> {
    let (rest, quoted) = text.split_last_chunk::<QUOTED_DIGEST_BYTES>()?;
    let [b'"', digest @ .., b'"'] = quoted else { return None };
    Some((rest.strip_suffix(key.as_bytes())?, str::from_utf8(digest).ok()?.parse().ok()?))
}
