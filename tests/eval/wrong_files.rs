//! Every command of `curbi`, given a file that it cannot use.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::support::{Folder, Run, in_repository};

const CHECK: &str = "check --operation billing.refund --subject A-1 --provider fastino";

/// `FILE` is the one under test. An empty one is no fault in a log.
const LOG_READERS: [&str; 5] = [
    "log verify FILE",
    "log show FILE",
    "log replay FILE",
    "log checkpoint FILE --key key",
    "log rotate FILE archive",
];

const OTHER_READERS: [&str; 22] = [
    "CHECK --policy FILE --request request.json --response sure.json",
    "check --stream --policy FILE",
    "lint FILE",
    "conformance FILE",
    "log verify log.jsonl --checkpoint FILE --key key.pub",
    "log verify log.jsonl --checkpoint checkpoint.json --key FILE",
    "log checkpoint log.jsonl --key FILE",
    "log replay log.jsonl --policy FILE",
    "calibrate FILE --accuracy 0.9 --html page.html",
    "calibrate report.json --accuracy 0.9 --policy FILE --write",
    "eval validate FILE",
    "eval test FILE -o new.json",
    "eval fuzz contract.yaml -d FILE -o new.json",
    "eval test contract.yaml --resume FILE",
    "eval report FILE -o report.json",
    "eval report report.json -c FILE",
    "eval replay FILE",
    "eval diff FILE report.json",
    "eval diff report.json FILE",
    "eval check contract.yaml -d FILE",
    "eval check contract.yaml -d production.jsonl --baseline FILE",
    "eval run FILE text",
];

fn folder() -> Folder {
    let folder = Folder::copy_of("examples/eval");
    for (from, name) in [
        ("examples/refund/policy.json", "policy.json"),
        ("examples/refund/request.json", "request.json"),
        ("examples/refund/sure.json", "sure.json"),
        ("tests/log/format-1/log.jsonl", "log.jsonl"),
        ("tests/log/format-1/checkpoint.json", "checkpoint.json"),
        ("tests/log/format-1/test-only.key", "key"),
        ("tests/log/format-1/test-only.key.pub", "key.pub"),
    ] {
        fs::copy(in_repository(from), folder.path(name)).unwrap();
    }
    folder.json("test contract.yaml -o report.json");
    folder.write("blank.json", "");
    fs::create_dir(folder.path("inner")).unwrap();
    folder
}

fn contents(folder: &Folder) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let paths = fs::read_dir(folder.path("")).unwrap().map(|file| file.unwrap().path());
    paths.map(|path| (path.clone(), fs::read(path).ok())).collect()
}

/// Asserts that each command exits 2 with `expected`, names the file, and leaves no trace.
#[track_caller]
fn all_refuse(commands: &[&str], file: &str, expected: &str) {
    let folder = folder();
    let before = contents(&folder);
    for command in commands {
        let line = command.replace("CHECK", CHECK).replace("FILE", file);
        let mut curbi = Command::new(env!("CARGO_BIN_EXE_curbi"));
        let run: Run =
            curbi.args(line.split(' ')).current_dir(folder.path("")).output().unwrap().into();
        assert_eq!((run.code, run.stdout.as_str()), (2, ""), "{line}: {}", run.stderr);
        let message = run.stderr.strip_prefix("error: ").unwrap();
        assert!(message.contains(file) && message.contains(expected), "{line}: {message}");
        assert!(contents(&folder) == before, "{line} changed a file");
    }
}

fn readers() -> Vec<&'static str> {
    [&LOG_READERS[..], &OTHER_READERS, &["redact FILE"]].concat()
}

#[test]
fn a_missing_file() {
    all_refuse(&readers(), "gone.json", "; check its name and its folder");
    let writers = [
        "keygen FILE",
        "log rotate log.jsonl FILE",
        "check --stream --policy policy.json --log FILE",
    ];
    all_refuse(&writers, "gone/new", "; check its name and its folder");
}

#[test]
fn a_folder_for_a_file() {
    all_refuse(&readers(), "inner", "is a folder");
}

#[test]
fn an_empty_file() {
    all_refuse(&OTHER_READERS, "blank.json", "empty");
}

#[test]
fn a_file_of_another_kind() {
    all_refuse(&readers(), "request.json", "");
    all_refuse(&["eval test FILE"], "policy.json", "as a gate's policy does");
    all_refuse(
        &["eval check FILE -d contract.yaml"],
        "production.jsonl",
        "name the contract first",
    );
}

#[test]
fn an_output_that_is_no_file() {
    let writers = [
        "eval test contract.yaml -o FILE",
        "eval report report.json --html FILE",
        "calibrate report.json --accuracy 0.9 --html FILE",
    ];
    for output in ["inner", "new/", "-"] {
        all_refuse(&writers, output, "; name a file");
    }
    folder().refuses("test contract.yaml -o r.json --html inner/../r.json", "name one file");
}
