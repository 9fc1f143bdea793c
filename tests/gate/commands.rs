//! `curbi check` for one verdict, `curbi lint` and `curbi conformance`.

use std::process::Stdio;

use serde_json::Value;

const CHECK: &str = "check --policy policy.json --operation billing.refund --subject A-1 --arguments arguments.json --provider fastino \
    --now 2026-11-07T04:00:00.000Z --request request.json";

fn command(arguments: &str) -> std::process::Command {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_curbi"));
    command
        .args(arguments.split_whitespace())
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/refund"));
    command
}

/// The exit status, standard output and standard error.
fn curbi(arguments: &str, input: &str) -> (i32, String, String) {
    let output =
        assert_cmd::Command::from_std(command(arguments)).write_stdin(input).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

#[test]
fn a_permit_exits_0_and_a_hold_1() {
    let [sure, unsure] =
        ["sure", "unsure"].map(|answer| curbi(&format!("{CHECK} --response {answer}.json"), ""));
    assert_eq!((sure.0, unsure.0), (0, 1));
    insta::assert_snapshot!(sure.1 + &unsure.1);
}

#[test]
fn json_has_every_member_of_a_verdict() {
    let (status, verdict, _) = curbi(&format!("{CHECK} --response unsure.json --json"), "");
    assert_eq!(status, 1);
    insta::assert_snapshot!(verdict);
}

#[test]
fn an_answer_ages_from_received_at() {
    let (status, verdict, _) = curbi(
        &format!("{CHECK} --response sure.json --received-at 2026-11-07T04:54:59+01:00 --json"),
        "",
    );
    let verdict: Value = serde_json::from_str(&verdict).unwrap();
    assert_eq!(
        (status, verdict["error"].as_str()),
        (1, Some("the answer is 301 seconds old, limit 300"))
    );
}

#[test]
fn a_bodys_control_characters_never_reach_the_terminal() {
    let hostile = r#"{"answers":{"refund_eligible":{"type":"choice","choice":"\u001b[2J\u009b\u007f\u202e\r","confidence":1,"probabilities":{"eligible":1,"ineligible":0,"unclear":0}}}}"#;
    for response in
        [hostile, r#"{"error": "\u001b]0;owned\u0007"}"#, "<html><title>\u{1b}[31m</title>"]
    {
        for format in ["", "--json"] {
            let (status, out, _) = curbi(&format!("{CHECK} --response - {format}"), response);
            assert!(status == 1 && out.contains("1b"), "{out}");
            assert!(
                !out.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{202e}'),
                "{out:?}"
            );
        }
    }
}

#[test]
fn swapped_bodies_are_held_and_pointed_out() {
    let swapped = CHECK.replace("request.json", "sure.json --response request.json");
    let (status, out, _) = curbi(&swapped, "");
    assert!(status == 1 && out.contains("the request and the response are swapped"), "{out}");
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_verdict() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = command(&format!("{CHECK} --response unsure.json"))
        .stdout(writer)
        .stderr(Stdio::piped())
        .output()
        .unwrap();
    assert_eq!((output.status.code(), output.stderr.len()), (Some(1), 0));
}

#[cfg(unix)]
#[test]
fn an_endless_body_is_refused_at_the_limit() {
    let (status, out, _) = curbi(&format!("{CHECK} --response /dev/zero"), "");
    assert!(status == 1 && out.contains("larger than 64 MiB"), "{out}");
}

#[test]
fn what_cannot_run_exits_2_with_the_cause() {
    let sure = format!("{CHECK} --response sure.json");
    let commands = [
        sure.replace("billing.refund", "billing.refnud"),
        sure.replace("policy.json", "request.json"),
        sure.replace("policy.json", "."),
        sure.replace("request.json", "-").replace("sure.json", "-"),
        "lint sure.json".into(),
        "lint -".into(),
        "conformance policy.json".into(),
        "conformance -".into(),
    ];
    let messages = commands.map(|arguments| {
        let (status, out, message) = curbi(&arguments, "");
        assert_eq!((status, out.as_str()), (2, ""), "{arguments}");
        message
    });
    insta::assert_snapshot!(messages.concat());
}

#[test]
fn lint_exits_1_on_any_finding() {
    assert_eq!(
        curbi("lint policy.json --now 2026-11-07T00:00:00Z", ""),
        (0, "policy.json: no findings\n".into(), String::new())
    );
    let (status, out, _) = curbi("lint policy.json --now 2027-01-02T00:00:00Z", "");
    assert!(
        status == 1
            && out.starts_with("policy.json: warning: decisions.refund_eligible.calibration"),
        "{out}"
    );
}

#[test]
fn conformance_counts_over_all_files() {
    let wrong = r#"{"vectors": [{"kind": "policy", "name": "empty", "policy": {}, "ok": false, "error": "other"}]}"#;
    assert_eq!(curbi("conformance ../../vectors/differences.json", "").0, 0);
    let (status, out, _) = curbi("conformance ../../vectors/differences.json -", wrong);
    assert!(
        status == 1
            && out.starts_with("FAIL policy empty")
            && out.ends_with("63 passed, 1 failed\n"),
        "{out}"
    );
}
