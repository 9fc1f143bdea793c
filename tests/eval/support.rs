//! A scratch folder in which to run the command.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::{Value, json};
use tempfile::TempDir;

/// The key that every run has in `TEST_KEY`.
pub const KEY: &str = "not-a-real-key-0451";

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// With a copy of each file in one of the repository's folders.
    pub fn copy_of(folder: impl AsRef<Path>) -> Self {
        let copy = Self::new();
        for file in fs::read_dir(in_repository("").join(folder)).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), copy.path(file.file_name())).unwrap();
        }
        copy
    }

    /// With `c.json`, a choice between `a` and `b` on a mock unless `members` replace that, and
    /// `cases.jsonl`, which has a case for each of `inputs` that expects no label.
    pub fn with(members: Value, inputs: &[&str]) -> Self {
        let folder = Self::new();
        folder.contract(members);
        folder.rows("cases.jsonl", inputs.iter().map(|input| json!({"input": input})));
        folder
    }

    pub fn contract(&self, members: Value) {
        let mut contract = json!({
            "schema_version": "0.1",
            "decision": {"name": "q", "type": "choice", "options": ["a", "b"], "description": "Which?"},
            "backend": {"provider": "mock"},
            "dataset": "cases.jsonl",
        });
        extend(&mut contract, members);
        self.write("c.json", contract.to_string());
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub fn rows(&self, name: &str, rows: impl IntoIterator<Item = Value>) {
        self.write(name, rows.into_iter().map(|row| row.to_string() + "\n").collect::<String>());
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command<'a>(&self, arguments: impl IntoIterator<Item = &'a str>) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_curbi"));
        command.arg("eval").args(arguments).current_dir(self.path("")).env("TEST_KEY", KEY);
        command
    }

    /// Runs `curbi eval` with the words of `line`.
    pub fn run(&self, line: &str) -> Run {
        self.command(line.split(' ')).output().unwrap().into()
    }

    /// Runs a shell's `script`, in which `curbi` is the command.
    #[cfg(unix)]
    pub fn shell(&self, script: &str) -> Run {
        let script = format!("curbi() {{ \"$0\" \"$@\"; }}; {script}; exit $?");
        let mut shell = Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_curbi")]).current_dir(self.path(""));
        shell.output().unwrap().into()
    }

    /// The JSON document of a run that gives one.
    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        self.run(&format!("{line} -f json")).json()
    }

    /// Asserts that `line` cannot run, for a reason that has `expected` in it.
    #[track_caller]
    pub fn refuses(&self, line: &str, expected: &str) {
        let run = self.run(line);
        assert_eq!((run.code, run.stdout.as_str()), (2, ""), "{line}: {}", run.stderr);
        assert!(
            run.stderr.contains("error: ") && run.stderr.contains(expected),
            "{line}: {}",
            run.stderr
        );
    }
}

pub fn extend(object: &mut Value, members: Value) {
    let Value::Object(members) = members else { panic!("not an object") };
    object.as_object_mut().unwrap().extend(members);
}

pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(Output { status, stdout, stderr }: Output) -> Self {
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: status.code().unwrap(), stdout, stderr }
    }
}

impl Run {
    #[track_caller]
    pub fn json(&self) -> Value {
        assert!(self.code < 2, "{}", self.stderr);
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// What each item of `list` has at `pointer`.
pub fn each(list: &Value, pointer: &str) -> Value {
    let items = list.as_array().unwrap().iter();
    items.map(|item| item.pointer(pointer).cloned().unwrap_or_default()).collect()
}

/// Each case's kind of error, or null.
pub fn error_kinds(report: &Value) -> Value {
    each(&report["results"], "/error/kind")
}
