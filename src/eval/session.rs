//! What outlives a run that is cut short: the answers paid for so far.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::error::{Error, Result};
use super::parallel::lock;
use super::read::{self, Source};
use super::value::json_text;
use crate::eval::render::object;
use crate::{Digest, files};

/// The first line of a file of saved answers.
const HEADER: &str = r#"{"partial_version":"0.1"}"#;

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

/// Watches a run, stops it from another thread, and keeps its answers so that none is paid for
/// twice. [`Session::default`] does for a run that needs none of that.
#[derive(Default)]
pub struct Session {
    stopped: AtomicBool,
    on_progress: Option<Box<dyn Fn(Progress) + Send + Sync>>,
    /// By the digest of the backend's settings and the request.
    resumed: BTreeMap<String, Box<RawValue>>,
    fresh: Mutex<Vec<Saved>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Saved {
    key: String,
    answer: Box<RawValue>,
}

impl Session {
    /// A session that reuses the answers that [`save`](Self::save) wrote, wherever the backend's
    /// settings and the request are unchanged.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, or was not written by `save`.
    pub fn resume(source: Source) -> Result<Self> {
        const FAULT: &str = "expected the .partial file of an interrupted run";
        let rows = read::json_lines(source, |row| match row {
            HEADER => Ok(None),
            _ => read::parse::<Saved>(row).map(Some).map_err(|_| FAULT.to_owned()),
        })?;
        match rows.items.first() {
            Some(None) => {}
            Some(Some(_)) => return Err(Error::invalid(&rows.path, FAULT)),
            None => return Err(Error::invalid(&rows.path, format!("is empty; {FAULT}"))),
        }
        let resumed = rows.items.into_iter().flatten().map(|row| (row.key, row.answer)).collect();
        Ok(Self { resumed, ..Self::default() })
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

    /// How many answers [`save`](Self::save) would write. A mock's are not kept: they are free.
    pub fn answers(&self) -> usize {
        self.resumed.len() + lock(&self.fresh).len()
    }

    /// Writes the answers so far, the resumed ones included, in place of `path`.
    ///
    /// # Errors
    ///
    /// If the file cannot be written. It is then as it was.
    pub fn save(&self, path: &Path) -> Result<()> {
        let fresh = lock(&self.fresh);
        let mut all = self.resumed.iter().chain(fresh.iter().map(|row| (&row.key, &row.answer)));
        files::replace(path, |out| {
            writeln!(out, "{HEADER}")?;
            all.try_for_each(|(key, answer)| {
                writeln!(out, "{}", json_text::of(&object! { key: key, answer: answer }))
            })
        })
        .map_err(|error| Error::write(path, error))
    }

    pub(crate) fn report(&self, progress: Progress) {
        if let Some(report) = &self.on_progress {
            report(progress);
        }
    }

    /// The resumed answer to `question`, or else what `call` gives, kept if it `is_answer`.
    pub(crate) fn remember<T: Serialize + DeserializeOwned>(
        &self,
        question: &impl Serialize,
        call: impl FnOnce() -> T,
        is_answer: impl FnOnce(&T) -> bool,
    ) -> T {
        let key = Digest::of_bytes(json_text::of(question).as_bytes()).to_string();
        let resumed = self.resumed.get(&key).and_then(|raw| serde_json::from_str(raw.get()).ok());
        resumed.unwrap_or_else(|| {
            let answer = call();
            if is_answer(&answer)
                && let Ok(raw) = serde_json::value::to_raw_value(&answer)
            {
                lock(&self.fresh).push(Saved { key, answer: raw });
            }
            answer
        })
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut session = f.debug_struct("Session");
        session.field("stopped", &self.is_stopped()).field("answers", &self.answers());
        session.finish_non_exhaustive()
    }
}
