//! A real model's answers to 500 pairs of questions, labelled by Quora.

use std::{env, fs, path::Path};

use serde_json::json;

use crate::support::{policy, read, target};

#[test]
#[ignore = "reads outside data from the folder in CURBI_REFERENCE_DATA"]
fn duplicate_questions_give_the_known_thresholds() {
    let folder = env::var_os("CURBI_REFERENCE_DATA").expect("CURBI_REFERENCE_DATA is not set");
    let data = fs::read(Path::new(&folder).join("traffic/labelled-duplicates.jsonl")).unwrap();
    let one = policy(&json!({"operations": {"true": "merge"}}));
    let both = policy(&json!({"operations": {"true": "merge", "false": "keep"}}));
    for (policy, expected) in [
        (None, [Some((0.78, 368)), Some((0.89, 283)), Some((0.95, 203)), None]),
        (Some(&*one), [Some((0.87, 76)), None, None, None]),
        (Some(&*both), [Some((0.87, 300)), None, None, None]),
    ] {
        let sample = read("duplicates.jsonl", data.clone(), policy).unwrap();
        let found = [0.9, 0.95, 0.97, 0.99].map(|accuracy| {
            let calibration = sample.calibrate(target(accuracy));
            assert_eq!(calibration.cases(), 500);
            calibration.act_at().map(|at| (at, calibration.acted()))
        });
        assert_eq!(found, expected);
    }
}
