//! Puts a certified threshold into a policy's file, and changes nothing else.

mod edit;
mod saved;

use std::path::Path;

use serde_json::{Value, json};
use time::OffsetDateTime;

use self::edit::{Edit, Holder};
use self::saved::Saved;
use super::{Calibration, Error};
use crate::gate::{Lint, Timestamp};
use crate::json::Digest;
use crate::policy::{Decision, compile_decision_policy};
use crate::policy_file::PolicyFile;
use crate::{data, files};

impl Calibration<'_> {
    /// Sets the decision's `act_at` and `calibration` in the JSON or YAML policy at `path`, and
    /// the `echo` of its pin if the data names the model. Returns what [`lint`](crate::lint)
    /// still finds there.
    ///
    /// The file is replaced atomically, and keeps its comments, order, encoding and line endings.
    /// `now` dates the calibration only if the data has no date.
    ///
    /// # Errors
    ///
    /// If there is no threshold, the sample was not read for this decision as it now stands, or
    /// the file cannot be changed without changing something else. The file is then untouched.
    pub fn write(&self, path: impl AsRef<Path>, now: OffsetDateTime) -> Result<Vec<Lint>, Error> {
        let path = path.as_ref();
        let refuse = |reason: &str| Error::NotWritten { path: path.into(), reason: reason.into() };
        let act_at = self.act_at().ok_or_else(|| refuse("no threshold is certified"))?;

        let bytes = std::fs::read(path).map_err(|error| data::Error::read(path, error))?;
        let old = PolicyFile::from_reader(path, bytes.as_slice())?;
        let json = old.to_json()?;
        let policy = compile_decision_policy(&json).ok();
        let decision = (self.sample.rules.decision.as_ref())
            .filter(|read| policy.and_then(|policy| policy.digest(&read.id)) == Some(read.digest))
            .ok_or_else(|| refuse("it lacks the decision that was calibrated; calibrate again"))?;

        let edits = self.edits(decision, act_at, now);
        let (text, is_yaml) = old.source();
        let saved = Saved::of(&bytes, text);
        let new = edit::apply(&saved.plain(text), is_yaml, &json, &edits)
            .filter(|_| saved.bytes(&saved.plain(text)) == bytes)
            .and_then(|(text, wanted)| {
                let bytes = saved.bytes(&text);
                let file = PolicyFile::from_reader(path, bytes.as_slice()).ok()?;
                let found = Digest::of_json(&file.to_json().ok()?).ok()?;
                (found == wanted).then_some((bytes, file))
            });
        let (bytes, new) = new.ok_or_else(|| {
            refuse(
                "the edit would change more than this decision's threshold, calibration and echo; \
                 if YAML anchors or aliases share them, write them out in the decision, and put \
                 each on one line with its key",
            )
        })?;
        let found = new.lint(now)?;
        files::replace(path, |out| out.write_all(&bytes))
            .map_err(|error| data::Error::write(path, error))?;
        Ok(found)
    }

    fn edits<'a>(&self, decision: &'a Decision, act_at: f64, now: OffsetDateTime) -> Vec<Edit<'a>> {
        let (sample, target) = (self.sample, self.target());
        let measured_at =
            sample.measured_at.clone().unwrap_or_else(|| Timestamp::from(now.truncate_to_second()));
        let dataset = sample.origin.path.file_name().unwrap_or_default().to_string_lossy();

        let set = |holder, key, value: Value| Edit { question: &decision.id, holder, key, value };
        let mut edits = vec![
            set(Holder::Decision, "act_at", json!(act_at)),
            set(Holder::Calibration, "dataset", json!(dataset)),
            set(Holder::Calibration, "accuracy_at_threshold", json!(self.accuracy())),
            set(Holder::Calibration, "measured_at", json!(measured_at.as_str())),
            set(Holder::Calibration, "act_at", json!(act_at)),
            set(Holder::Certified, "accuracy", json!(target.accuracy)),
            set(Holder::Certified, "confidence", json!(target.confidence)),
            set(Holder::Calibration, "cases", json!(sample.cases)),
            set(
                Holder::Calibration,
                "digest",
                json!(sample.origin.digest.clone().unwrap_or(sample.fingerprint.to_string())),
            ),
        ];
        if let Some(model) = &sample.origin.model {
            edits.extend(model.pins(&decision.pins).into_iter().filter_map(|at| {
                Some(set(Holder::Pin(at), "echo", json!(model.echo(&decision.pins[at])?)))
            }));
        }
        edits
    }
}
