//! Policies as people save them: JSON or YAML, in UTF-8 or, after a byte order mark, UTF-16.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::thread;

use time::OffsetDateTime;

use crate::files;
use crate::gate::{Gate, GateError, Lint, lint};
use crate::json::{self, JsonErrorKind, MAX_BYTES, MAX_DEPTH};

/// Unoptimized, the YAML reader needs more stack for [`MAX_DEPTH`] levels than a thread usually has.
const YAML_STACK: usize = 16 << 20;

/// A policy's file, read but not yet compiled. Every way of saving a policy gives the same receipts.
///
/// ```
/// use curbi_decisions::PolicyFile;
///
/// let yaml = "decisions:\n  spam: {allowed: [yes, no], act_at: 0.9}\n";
/// let file = PolicyFile::from_reader("policy.yaml", yaml.as_bytes())?;
/// assert_eq!(file.gate()?.policy().questions().len(), 1);
/// # Ok::<(), curbi_decisions::PolicyFileError>(())
/// ```
#[derive(Debug, Clone)]
pub struct PolicyFile {
    pub(crate) path: PathBuf,
    text: String,
    is_yaml: bool,
}

/// A policy's file that cannot be used. `Display` names the file, the place and the cause.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct PolicyFileError {
    path: PathBuf,
    cause: Cause,
}

#[derive(Debug, thiserror::Error)]
enum Cause {
    #[error("{0}")]
    Io(io::Error),
    #[error("{}", JsonErrorKind::TooLarge { limit: MAX_BYTES })]
    TooLarge,
    #[error(
        "not text in UTF-8, or in UTF-16 with a byte order mark (at line {0}); save it as UTF-8"
    )]
    Encoding(usize),
    #[error("the file is empty; a policy has \"decisions\", with one for each question")]
    Empty,
    #[error("not YAML: {}", describe(.0))]
    Yaml(Box<serde_saphyr::Error>),
    #[error("{0}")]
    Gate(GateError),
}

impl Gate {
    /// Loads a policy from a JSON or YAML file: see [`PolicyFile`].
    ///
    /// # Errors
    ///
    /// If the file cannot be read, does not compile, or has a mistake that [`lint`] calls an error.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, PolicyFileError> {
        PolicyFile::open(path)?.gate()
    }
}

impl PolicyFile {
    /// Reads the file at `path`.
    ///
    /// # Errors
    ///
    /// If it cannot be read, is not text, is empty or is over [`MAX_BYTES`].
    pub fn open(path: impl AsRef<Path>) -> Result<Self, PolicyFileError> {
        let path = path.as_ref();
        let file = File::open(path)
            .map_err(|error| PolicyFileError { path: path.into(), cause: Cause::Io(error) });
        Self::from_reader(path, file?)
    }

    /// Reads a policy from anywhere. It is YAML if `name` ends in `.yaml` or `.yml`, JSON if it
    /// ends in `.json`, and otherwise JSON only if it starts with `{`.
    ///
    /// # Errors
    ///
    /// If it cannot be read, is not text, is empty or is over [`MAX_BYTES`].
    pub fn from_reader(
        name: impl Into<PathBuf>,
        reader: impl Read,
    ) -> Result<Self, PolicyFileError> {
        let path = name.into();
        let text = match read_text(reader) {
            Ok(text) => text,
            Err(cause) => return Err(PolicyFileError { path, cause }),
        };
        let is_yaml = match path.extension().map(OsStr::to_ascii_lowercase) {
            Some(suffix) if suffix == "json" => false,
            Some(suffix) if suffix == "yaml" || suffix == "yml" => true,
            _ => !text.trim_start().starts_with('{'),
        };
        Ok(Self { path, text, is_yaml })
    }

    /// The policy as JSON text, for [`compile_decision_policy`](crate::compile_decision_policy) or
    /// the JavaScript adapter.
    ///
    /// # Errors
    ///
    /// If it is YAML, and does not parse.
    pub fn to_json(&self) -> Result<Vec<u8>, PolicyFileError> {
        if !self.is_yaml {
            return Ok(self.text.clone().into_bytes());
        }
        let read = thread::scope(|scope| {
            let reader = thread::Builder::new().stack_size(YAML_STACK);
            let reader =
                reader.spawn_scoped(scope, || yaml_to_json(&self.text)).map_err(Cause::Io)?;
            reader
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                .map_err(Cause::Yaml)
        });
        read.map_err(|cause| self.error(cause))
    }

    /// The gate for this policy.
    ///
    /// # Errors
    ///
    /// If it does not parse or compile, or has a mistake that [`lint`] calls an error.
    pub fn gate(&self) -> Result<Gate, PolicyFileError> {
        Gate::from_json(self.to_json()?).map_err(|error| self.error(Cause::Gate(error)))
    }

    /// What [`lint`] finds in it.
    ///
    /// # Errors
    ///
    /// If it does not parse or compile.
    pub fn lint(&self, now: OffsetDateTime) -> Result<Vec<Lint>, PolicyFileError> {
        let json = match self.to_json() {
            Err(PolicyFileError { cause: Cause::Yaml(error), .. })
                if matches!(*error, serde_saphyr::Error::DuplicateMappingKey { .. }) =>
            {
                return Ok(vec![Lint::repeated_key(describe(&error))]);
            }
            json => json?,
        };
        lint(json, now).map_err(|error| self.error(Cause::Gate(error.into())))
    }

    /// The decoded text, and whether it is YAML.
    #[cfg(feature = "calibrate")]
    pub(crate) fn source(&self) -> (&str, bool) {
        (&self.text, self.is_yaml)
    }

    fn error(&self, cause: Cause) -> PolicyFileError {
        PolicyFileError { path: self.path.clone(), cause }
    }
}

fn describe(error: &serde_saphyr::Error) -> String {
    error.render_with_formatter(&serde_saphyr::UserMessageFormatter)
}

fn read_text(reader: impl Read) -> Result<String, Cause> {
    let mut bytes = Vec::new();
    files::decoded(reader).take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(Cause::Io)?;
    if bytes.len() > MAX_BYTES {
        return Err(Cause::TooLarge);
    }
    let text = String::from_utf8(bytes).map_err(|error| {
        let valid = error.as_bytes().iter().take(error.utf8_error().valid_up_to());
        Cause::Encoding(1 + valid.filter(|&&byte| byte == b'\n').count())
    })?;
    if text.trim().is_empty() { Err(Cause::Empty) } else { Ok(text) }
}

fn yaml_to_json(yaml: &str) -> Result<Vec<u8>, Box<serde_saphyr::Error>> {
    // Each node takes a byte or more, so the limit on the file bounds these. Aliases keep their own.
    let budget = serde_saphyr::budget! {
        max_depth: MAX_DEPTH,
        max_nodes: MAX_BYTES,
        max_events: MAX_BYTES,
        enforce_alias_anchor_ratio: false,
    };
    // Without strict booleans, an option named `no` would become false.
    let options =
        serde_saphyr::options! { budget: budget, strict_booleans: true, with_snippet: false };
    serde_saphyr::with_deserializer_from_str_with_options(yaml, options, |yaml| {
        json::deserialize(yaml)
    })
    .map_err(Box::new)
}
