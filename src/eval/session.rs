//! What outlives a run that is cut short: the answers paid for so far.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, fmt, fs, process};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::{RawValue, to_raw_value};

use super::error::{Error, Result};
use super::partial::{self, Calls, Partial};
use crate::Digest;
use crate::data::Source;
use crate::data::output::{check_replaceable, is_stream};
use crate::data::parallel::lock;

/// How far one stage of a run has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What is being worked through: `cases`, `pairs`, or the property being prepared.
    pub stage: &'static str,
    /// How many are done.
    pub done: usize,
    /// How many there are.
    pub total: usize,
}

/// Watches a run, stops it from another thread, and saves its answers so that none is paid for
/// twice. [`Session::default`] does for a run that needs none of that.
#[derive(Default)]
pub struct Session {
    stopped: AtomicBool,
    has_failed_call: AtomicBool,
    on_progress: Option<Box<dyn Fn(Progress) + Send + Sync>>,
    resumed: Calls,
    resumed_from: Option<PathBuf>,
    saves_to: Option<PathBuf>,
    /// Opened just before the first call that costs anything.
    partial: Mutex<Option<Partial>>,
}

impl Session {
    /// A session that reuses the answers in an earlier session's file, wherever the backend's
    /// settings and the request are unchanged.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, or is not a session's.
    pub fn resume(source: Source) -> Result<Self> {
        let resumed_from = Some(source.path.clone());
        Ok(Self { resumed: partial::read(source)?, resumed_from, ..Self::default() })
    }

    /// Appends each answer to the file `path` as it arrives. A mock's are free, and are not saved.
    /// What another run left there, unless it was resumed, moves to a numbered name.
    #[must_use]
    pub fn saving_to(self, path: impl Into<PathBuf>) -> Self {
        Self { saves_to: Some(path.into()), ..self }
    }

    /// Saves to `OUTPUT.partial`. Without an output file that is `curbi-eval.partial`, which goes
    /// in the temporary folder if the working one is read-only.
    #[must_use]
    #[doc(hidden)]
    pub fn saving_beside(self, output: Option<&Path>) -> Self {
        let here = PathBuf::from("curbi-eval.partial");
        self.saving_to(match output.filter(|output| !is_stream(output)) {
            Some(output) => output.with_added_extension("partial"),
            None if check_replaceable(&here).is_ok() => here,
            None => env::temp_dir().join(format!("curbi-eval-{}.partial", process::id())),
        })
    }

    /// Has `report` called as the run goes on, from any of its threads.
    #[must_use]
    pub fn on_progress(self, report: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { on_progress: Some(Box::new(report)), ..self }
    }

    /// Sends nothing more. The run waits for the calls under way, then gives
    /// [`Error::Interrupted`].
    pub fn stop(&self) {
        self.stopped.store(true, Ordering::Relaxed);
    }

    /// Whether [`stop`](Self::stop) has been called.
    pub fn is_stopped(&self) -> bool {
        self.stopped.load(Ordering::Relaxed)
    }

    /// Closes the file of answers, and says in words what is kept where. The file is deleted if
    /// the run's report `is_delivered` and no call failed.
    ///
    /// # Errors
    ///
    /// If the file cannot be read or deleted.
    pub fn close(&self, is_delivered: bool) -> Result<Vec<String>> {
        let closed = lock(&self.partial).take().map(|partial| (partial.path, partial.moved));
        let Some((path, moved)) = closed else { return Ok(Vec::new()) };
        let answers = |path: &Path| -> Result<usize> {
            Ok(partial::read(Source::open(path)?)?.values().flatten().count())
        };
        let mut notes = Vec::from_iter(
            moved.map(|moved| format!("moved an earlier run's answers to {}", moved.display())),
        );
        if is_delivered && !self.has_failed_call.load(Ordering::Relaxed) {
            fs::remove_file(&path).map_err(|error| Error::write(&path, error))?;
        } else {
            let next = if is_delivered { "to repeat only the failed calls" } else { "to go on" };
            let (answers, path) = (answers(&path)?, path.display());
            notes.push(format!("kept {answers} answers; {next}, add --resume {path}"));
        }
        Ok(notes)
    }

    pub(crate) fn report(&self, progress: Progress) {
        if let Some(report) = &self.on_progress {
            report(progress);
        }
    }

    pub(crate) fn note_failed_call(&self) {
        self.has_failed_call.store(true, Ordering::Relaxed);
    }

    /// Whether the run that was resumed made this call in vain too.
    pub(crate) fn failed_before(&self, key: Digest) -> bool {
        self.resumed.get(&key).is_some_and(Option::is_none)
    }

    /// The resumed answer with this `key`, or else what `call` gives, saved if it `is_answer`.
    pub(crate) fn reuse_or<T: Serialize + DeserializeOwned>(
        &self,
        key: Digest,
        call: impl FnOnce() -> T,
        is_answer: impl FnOnce(&T) -> bool,
    ) -> Result<T> {
        if let (Some(path), partial @ None) = (&self.saves_to, &mut *lock(&self.partial)) {
            let opened = Partial::open(path, self.resumed_from.as_deref(), &self.resumed);
            *partial = Some(opened.map_err(|error| Error::write(path, error))?);
        }
        let saved = self.resumed.get(&key).and_then(Option::as_ref);
        if let Some(answer) = saved.and_then(|raw| serde_json::from_str(raw.get()).ok()) {
            return Ok(answer);
        }
        let answer = call();
        if is_answer(&answer) {
            self.save(key, to_raw_value(&answer).ok().as_deref())?;
        } else {
            self.note_failed_call();
            self.save(key, None)?;
        }
        Ok(answer)
    }

    /// With no `answer`, any that was saved with this `key` is void.
    pub(crate) fn save(&self, key: Digest, answer: Option<&RawValue>) -> Result<()> {
        let Some(partial) = &*lock(&self.partial) else { return Ok(()) };
        partial.append(key, answer).map_err(|error| Error::write(&partial.path, error))
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session").field("saves_to", &self.saves_to).finish_non_exhaustive()
    }
}
