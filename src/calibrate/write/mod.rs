//! Puts a certified threshold into a policy's file, and changes nothing else.

mod certificate;
mod json;
mod saved;
mod tree;
mod yaml;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use same_file::Handle;
use time::OffsetDateTime;

use self::saved::Saved;
use self::tree::Tree;
use super::standing::Standing;
use super::{Calibration, Error};
use crate::data::{self, output};
use crate::gate::Lint;
use crate::policy_file::PolicyFile;

impl Calibration<'_> {
    /// Writes the threshold and its certificate into the decision, in the JSON or YAML policy at
    /// `path`. Returns what [`lint`](crate::lint) still finds there.
    ///
    /// Other pins keep their results, and `act_at` becomes the highest. The file is replaced
    /// atomically, under a lock, and keeps its comments, order, encoding and line endings. `now`
    /// dates the calibration only if the data has no date and is new.
    ///
    /// # Errors
    ///
    /// If there is no threshold; the sample was not read for this decision as it now stands, or
    /// answers another wording; the decision has no entry in `questions`; or the data does not say
    /// which of several pins it is from. The file is then untouched.
    pub fn write(&self, path: impl AsRef<Path>, now: OffsetDateTime) -> Result<Vec<Lint>, Error> {
        write(&[self], path.as_ref(), now)
    }
}

/// Writes the results of several models for one decision and one target, all or none.
pub(super) fn write(
    results: &[&Calibration<'_>],
    path: &Path,
    now: OffsetDateTime,
) -> Result<Vec<Lint>, Error> {
    let refuse = |reason: String| Error::NotWritten { path: path.into(), reason };
    let first = results.first().ok_or_else(|| refuse(certificate::NO_THRESHOLD.into()))?;
    let decision = first.sample.rules.decision.as_ref();
    let id = &decision.ok_or_else(|| refuse(certificate::CHANGED.into()))?.id;

    let (_lock, bytes) = read_locked(path).map_err(|error| data::Error::read(path, error))?;
    let old = PolicyFile::from_reader(path, bytes.as_slice())?;
    let standing = Standing::read(&old, id)?;
    results.iter().try_for_each(|result| standing.check_wording(result.sample))?;
    let update = certificate::Update::new(&standing, results, now).map_err(refuse)?;

    let (text, is_yaml) = old.source();
    let saved = Saved::of(&bytes, text);
    let edit = || {
        let (text, before) = (saved.plain(text), Tree::read(&old)?);
        let mut after = before.clone();
        update.apply(after.get_mut("decisions")?.get_mut(id)?)?;
        let edited = if is_yaml {
            yaml::edit(&text, id, &before, &after)
        } else {
            json::edit(&text, &before, &after)
        };
        let edited = saved.bytes(&edited?);
        let file = PolicyFile::from_reader(path, edited.as_slice()).ok()?;
        (saved.bytes(&text) == bytes && after.is_held_by(&file)).then_some((edited, file))
    };
    let (bytes, new) = edit().ok_or_else(|| {
        refuse(
            "the edit would change more than this decision, or lose a comment; put each of its \
             members on one line with its key"
                .into(),
        )
    })?;
    let found = new.lint(now)?;
    output::replace(path, |out| out.write_all(&bytes))?;
    Ok(found)
}

/// The file's bytes, and a lock that keeps other writers out until it is dropped.
fn read_locked(path: &Path) -> io::Result<(Handle, Vec<u8>)> {
    loop {
        let file = File::open(path)?;
        file.lock()?;
        let mut locked = Handle::from_file(file)?;
        // Whoever held the lock may have put a new file in its place.
        if locked == Handle::from_path(path)? {
            let mut bytes = Vec::new();
            locked.as_file_mut().read_to_end(&mut bytes)?;
            return Ok((locked, bytes));
        }
    }
}
