//! Fuzzes the reader of a filled-in sheet, which is also that of every data file.

#![no_main]

use std::io::Cursor;
use std::sync::LazyLock;

use curbi_decisions::log::Log;
use curbi_decisions::{Gate, SimpleAction, data};
use tempfile::TempDir;
use time::macros::datetime;

/// A log with one verdict, about A-1.
static LOG: LazyLock<(TempDir, Log)> = LazyLock::new(|| {
    let gate = Gate::from_json(include_str!("../../examples/refund/policy.json")).unwrap();
    let refund = SimpleAction::new("billing.refund", "A-1").with_arguments_json(r#"{"cents": 1}"#);
    let post = |_| Ok::<_, String>(include_str!("../../examples/refund/sure.json"));
    let folder = tempfile::tempdir().unwrap();
    let log = Log::open(folder.path().join("log")).unwrap();
    let now = datetime!(2026-11-07 04:00 UTC);
    assert!(log.decide(&gate, refund, &serde_json::json!({}), now, post).unwrap().is_permitted());
    (folder, log)
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    for name in ["sheet.csv", "sheet.jsonl"] {
        let sheet = data::Source::new(name, Cursor::new(input.to_vec()));
        if let Err(error) = LOG.1.label_from(sheet, &[]) {
            assert!(
                !error.to_string().contains(['\x1b', '\r']),
                "{error:?} could steer a terminal"
            );
        }
    }
});
