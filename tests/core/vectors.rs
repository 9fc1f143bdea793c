//! Conformance vectors, and the replay itself.

use curbi_decisions::conformance::{VectorFileError, replay};
use serde_json::{Value, json};

use crate::support::reference_file;

const DIFFERENCES: &[u8] = include_bytes!("../../vectors/differences.json");

fn assert_all_pass(file: &[u8], count: usize) {
    let report = replay(file).unwrap();
    assert!(report.is_pass(), "{report}");
    assert_eq!(report.passed(), count);
}

#[test]
fn we_give_what_the_javascript_adapter_gave() {
    assert_all_pass(include_bytes!("../../vectors/javascript.json"), 1946);
}

#[test]
fn we_differ_where_we_mean_to() {
    assert_all_pass(DIFFERENCES, 63);
}

#[test]
#[ignore = "needs Curbi's vectors in CURBI_REFERENCE_DATA"]
fn curbis_published_vectors_pass() {
    assert_all_pass(&reference_file("vectors/published.json"), 1793);
}

#[test]
fn a_mismatch_names_the_vector_and_the_first_difference() {
    let changed = String::from_utf8_lossy(DIFFERENCES).replacen(
        "curbi.decision-receipt.v1",
        "curbi.decision-receipt.v2",
        1,
    );
    let report = replay(changed.as_bytes()).unwrap();
    assert!(!report.is_pass());
    insta::assert_snapshot!(report);
}

#[test]
fn no_vector_passes_by_expecting_nothing() {
    let policy = json!({"decisions": {}});
    let vectors = json!({"vectors": [
        {"kind": "policy", "name": "no expectation", "ok": true, "policy": policy},
        {"kind": "policy", "name": "should fail", "ok": false, "error": "(none)", "policy": policy},
        {"kind": "policy", "name": "should pass", "ok": true, "compiled": policy, "policy": 7},
        {"kind": "other", "name": "unknown kind", "ok": true},
        Value::Null,
    ]});
    let report = replay(vectors.to_string().as_bytes()).unwrap();
    assert_eq!((report.passed(), report.mismatches().len()), (0, 5), "{report}");
}

#[test]
fn a_file_without_vectors_is_an_error() {
    for file in ["", " \n", "{}", "[]", r#"{"vectors": []}"#] {
        assert_eq!(replay(file.as_bytes()), Err(VectorFileError::NoVectors), "{file:?}");
    }
    assert_eq!(replay(b"{\n oops").unwrap_err().to_string(), "not JSON (line 2, column 2)");
}
