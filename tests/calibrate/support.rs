//! Samples, policies and a folder to run the command in.

use std::fs;
use std::io::Cursor;
use std::path::PathBuf;

use assert_cmd::cargo::cargo_bin_cmd;
use curbi_decisions::calibrate::{Error, Sample, Target};
use curbi_decisions::compile_decision_policy;
use curbi_decisions::data::Source;
use serde_json::{Value, json};
use tempfile::TempDir;

pub fn target(accuracy: f64) -> Target {
    Target::new(accuracy, 0.95).unwrap()
}

/// `count` yes-or-no answers that give `true` this probability, with this label.
pub fn answers(count: usize, probability: f64, expected: bool) -> Vec<Value> {
    let probabilities = json!({"true": probability, "false": 1.0 - probability});
    vec![json!({"probabilities": probabilities, "expected": expected}); count]
}

/// Answers that certify 95% at 0.9, for `true` alone and for both options.
pub fn sound() -> Vec<Value> {
    let unsure = [answers(20, 0.6, true), answers(20, 0.6, false)].concat();
    [answers(100, 0.9, true), answers(100, 0.1, false), unsure].concat()
}

/// `count` different cases for `curbi eval test`, whose inputs start with `word`.
pub fn cases(count: usize, word: &str, expected: &str) -> Vec<Value> {
    let case = |at| json!({"input": format!("{word} {expected} {at}"), "expected": expected});
    (0..count).map(case).collect()
}

/// `rows`, each with these `members` too.
pub fn with(mut rows: Vec<Value>, members: &Value) -> Vec<Value> {
    for row in &mut rows {
        row.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
    }
    rows
}

pub fn lines(rows: &[Value]) -> String {
    rows.iter().map(|row| row.to_string() + "\n").collect()
}

/// A policy whose decision `q` allows both options, with these `members` besides.
pub fn policy(members: &Value) -> String {
    let decision = with(vec![json!({"allowed": ["true", "false"], "act_at": 1})], members);
    json!({"questions": {"q": "varies"}, "decisions": {"q": decision[0]}}).to_string()
}

/// Reads a file's content, for the decision `q` if there is a policy.
pub fn read(
    name: &str,
    content: impl Into<Vec<u8>>,
    policy: Option<&str>,
) -> Result<Sample, Error> {
    let data = Source::new(name, Cursor::new(content.into()));
    match policy {
        Some(policy) => Sample::read_for(data, &compile_decision_policy(policy).unwrap(), "q"),
        None => Sample::read(data),
    }
}

pub fn sample(rows: &[Value], policy: Option<&str>) -> Sample {
    read("rows.jsonl", lines(rows), policy).unwrap()
}

/// What `--json` prints.
pub fn result(sample: &Sample, accuracy: f64) -> Value {
    serde_json::to_value(sample.calibrate(target(accuracy))).unwrap()
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

pub struct Folder(TempDir);

pub struct Ran {
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs `curbi` with arguments that hold no spaces, and checks its exit status.
    #[track_caller]
    pub fn run(&self, arguments: &str, status: i32) -> Ran {
        self.pipe("", arguments, status)
    }

    #[track_caller]
    pub fn pipe(&self, input: &str, arguments: &str, status: i32) -> Ran {
        let mut command = cargo_bin_cmd!("curbi");
        command.current_dir(&self.0).args(arguments.split_whitespace()).write_stdin(input);
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|out| String::from_utf8(out).unwrap());
        assert_eq!(output.status.code(), Some(status), "{stdout}{stderr}");
        Ran { stdout, stderr }
    }
}
