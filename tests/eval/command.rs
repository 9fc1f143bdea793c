//! The `command` backend.

use serde_json::{Value, json};

use crate::support::{Folder, Run, each, error_kinds};

pub fn folder(inputs: &[&str]) -> Folder {
    let backend = json!({"provider": "command", "command": ["sh", "model.sh"], "timeout_s": 1});
    let folder =
        Folder::with(json!({"backend": backend, "evaluation": {"max_concurrency": 1}}), inputs);
    folder.write("model.sh", include_str!("fixtures/model.sh"));
    folder
}

#[test]
fn a_contract_starts_nothing_unless_that_is_allowed() {
    let folder = folder(&["x"]);
    assert_eq!(folder.run("validate c.json").code, 0);
    folder.refuses("test c.json", "--allow-command");
    assert!(!folder.path("log").exists());
}

#[test]
fn one_process_in_the_contracts_folder_answers_case_after_case_and_is_let_finish() {
    let folder = folder(&["x", "error", "y"]);
    let contract = folder.path("c.json");
    let arguments = ["test", contract.to_str().unwrap(), "--allow-command", "-f", "json"];
    let report = Run::from(Folder::new().command(arguments).output().unwrap()).json();
    assert_eq!(
        report["results"][1]["error"],
        json!({"kind": "backend_error", "message": "out of memory"})
    );
    assert_eq!(report["health"]["status"], "unknown");

    let log = folder.read("log");
    let ["started", first, _, _, "finished"] = log.lines().collect::<Vec<_>>()[..] else {
        panic!("{log}")
    };
    assert_eq!(
        serde_json::from_str::<Value>(first).unwrap()["decision"]["labels"],
        json!(["a", "b"])
    );
}

#[test]
fn a_process_that_fails_is_replaced_and_its_late_answer_goes_to_no_other_case() {
    let report = folder(&["exit", "hang", "chatter", "x"]).json("test c.json --allow-command");
    assert_eq!(error_kinds(&report), json!(["unavailable", "timeout", "invalid_response", null]));
    assert_eq!(each(&report["results"], "/result/selected")[3], "a");
    let stray = report["results"][2]["error"]["message"].as_str().unwrap();
    assert!(stray.starts_with("`loading weights` is not a reply"), "{stray}");
}

#[test]
fn a_program_that_cannot_start_ends_the_command() {
    let folder =
        Folder::with(json!({"backend": {"provider": "command", "command": ["./absent"]}}), &["x"]);
    folder.refuses("test c.json --allow-command", "cannot start \"./absent\"");
}

#[test]
fn a_reply_out_of_turn_voids_that_processs_answers_saved_ones_too() {
    for surplus in ["twice", "late", "other"] {
        let folder = folder(&["x", "exit", "y", surplus, "z"]);
        folder.refuses("test c.json --allow-command", "a reply out of turn, `{");
        folder.write(
            "model.sh",
            r#"while read -r _; do echo '{"probabilities": {"a": 1, "b": 0}}'; done"#,
        );
        let report = folder.json("test c.json --allow-command --resume curbi-eval.partial");
        let confidences = each(&report["results"], "/result/confidence");
        assert_eq!(confidences, json!([0.75, 1.0, 1.0, 1.0, 1.0]), "{surplus}");
    }
}

/// The child shares the command's standard error, so the run's output ends only when it has gone.
#[test]
fn a_program_that_times_out_is_ended_with_its_children() {
    let report = folder(&["child", "x"]).json("test c.json --allow-command");
    assert_eq!(error_kinds(&report), json!(["timeout", null]));
}
