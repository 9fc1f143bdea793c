//! The `.partial` file, to which each paid answer is appended as it arrives.
//!
//! It has a header, then a line for each call. A later line replaces an earlier one with its key.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::data::{Error, Source};
use crate::{Digest, files};

const HEADER: &str = r#"{"partial_version":"0.1"}"#;

/// What each call gave, by the digest of the backend's settings and the request. `None` is a call
/// that must be made again.
pub(super) type Calls = BTreeMap<Digest, Option<Box<RawValue>>>;

#[derive(Serialize, Deserialize)]
struct Line<A> {
    key: Digest,
    answer: Option<A>,
}

/// A line that a crash cut short is passed over, so its call is made again.
pub(super) fn read(source: Source) -> Result<Calls, Error> {
    const EXPECTED: &str = "expected the .partial file of an interrupted run";
    let path = &source.path;
    let lines = BufReader::new(files::decoded(source.reader)).split(b'\n');
    let mut lines = lines
        .filter(|line| !line.as_ref().is_ok_and(|line| line.trim_ascii().is_empty()))
        .map(|line| line.map_err(|error| Error::read(path, error)));
    match lines.next().transpose()? {
        Some(first) if first.trim_ascii() == HEADER.as_bytes() => {}
        Some(_) => return Err(Error::invalid(path, EXPECTED)),
        None => return Err(Error::invalid(path, format!("is empty; {EXPECTED}"))),
    }
    let call = |line: Vec<u8>| serde_json::from_slice(&line).ok();
    let calls = lines.filter_map(|line| line.map(call).transpose());
    calls.map(|call| call.map(|Line { key, answer }| (key, answer))).collect()
}

/// A file that one run appends to. Its lock keeps another run in the same folder away.
#[derive(Debug)]
pub(super) struct Partial {
    pub(super) path: PathBuf,
    file: File,
    /// Where the answers that an earlier run had left at `path` are now.
    pub(super) moved: Option<PathBuf>,
}

impl Partial {
    /// Opens `wanted` for a run that starts with `calls`, which were read from `resumed`.
    pub(super) fn open(wanted: &Path, resumed: Option<&Path>, calls: &Calls) -> io::Result<Self> {
        let is_resumed = |path: &Path| {
            resumed.is_some_and(|resumed| {
                resumed.is_file() && same_file::is_same_file(resumed, path).unwrap_or(false)
            })
        };
        let (mut path, mut moved) = (wanted.to_owned(), None);
        let mut file = loop {
            // Windows locks no handle that may only append.
            let mut file = File::options().read(true).append(true).create(true).open(&path)?;
            if let Err(TryLockError::WouldBlock) = file.try_lock() {
                path = unused_name(wanted);
            } else if is_resumed(&path) {
                // Its last line may have been cut short.
                file.write_all(b"\n")?;
                return Ok(Self { path, file, moved });
            } else if file.metadata()?.len() == 0 {
                break file;
            } else {
                // Someone who forgot to resume has not lost what the earlier run paid for.
                fs::rename(&path, moved.insert(unused_name(wanted)))?;
            }
        };
        file.write_all(format!("{HEADER}\n").as_bytes())?;
        let partial = Self { path, file, moved };
        calls.iter().try_for_each(|(key, answer)| partial.append(*key, answer.as_deref()))?;
        Ok(partial)
    }

    /// One write, so that the line is the system's to keep however this process ends.
    pub(super) fn append(&self, key: Digest, answer: Option<&RawValue>) -> io::Result<()> {
        let mut line = serde_json::to_vec(&Line { key, answer })?;
        line.push(b'\n');
        (&self.file).write_all(&line)
    }
}

/// `NAME.1.partial`, or the next number that is free.
fn unused_name(path: &Path) -> PathBuf {
    let mut names = (1..u32::MAX).map(|n| path.with_extension(format!("{n}.partial")));
    names.find(|name| name.symlink_metadata().is_err()).unwrap_or_else(|| path.to_owned())
}
