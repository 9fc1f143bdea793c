//! Documents as people see them.

use serde_json::{Value, json};

use crate::support::Folder;

/// What would be markup, a mention or a terminal's command if it were not escaped.
const HOSTILE: &str = "<b>&\"|`x` @team [a](b) \u{1b}[2J\u{ffff}\n# ]]>";

fn hostile() -> Folder {
    let labels = ["a", HOSTILE];
    let gates = json!({"min_accuracy": 1});
    let folder = Folder::with(
        json!({
            "decision": {"name": "q", "type": "choice", "options": labels},
            "backend": {"provider": "mock", "model": HOSTILE, "position_bias": 1},
            "warnings": gates,
            "properties": {"option_order": {"max_flip_rate": 0, "level": "warning"}},
            "production": {"segments": [HOSTILE], "segment_warnings": gates},
            "regression": {"segment_by": [HOSTILE], "min_segment_size": 1, "max_segment_accuracy_drop": 0},
        }),
        &[],
    );
    let metadata = json!({HOSTILE: HOSTILE});
    folder.rows(
        "cases.jsonl",
        [json!({"id": HOSTILE, "input": HOSTILE, "expected": HOSTILE, "metadata": metadata})],
    );
    let probabilities = json!({"a": 1, HOSTILE: 0});
    folder.rows("r.jsonl", [json!({"decision": "q", "probabilities": probabilities, "selected": "a", "metadata": metadata})]);
    folder.json("test c.json --all -o r.json");
    folder
}

const WITH_CHECKS: [&str; 5] = [
    "test c.json",
    "fuzz c.json",
    "report r.json",
    "diff r.json r.json -c c.json",
    "check c.json -d r.jsonl",
];

#[test]
fn users_text_cannot_steer_a_terminal() {
    let folder = hostile();
    for line in WITH_CHECKS.into_iter().chain(["replay r.json", "validate c.json"]) {
        let shown = folder.run(line).stdout;
        assert!(
            shown.contains(r"\u{1b}[2J") && !shown.contains('\u{1b}') && !shown.contains("\n#"),
            "{shown}"
        );
    }
}

#[test]
fn in_markdown_users_text_stays_in_a_code_span_in_its_cell() {
    let folder = hostile();
    for line in WITH_CHECKS {
        let page = folder.run(&format!("{line} -f markdown")).stdout;
        assert!(page.contains("@team") && !page.contains("\"|"), "{page}");
        let outside_spans: String = page.split("``").step_by(2).collect();
        assert!(!outside_spans.contains('@') && !outside_spans.contains("<b>"), "{page}");
    }
}

#[test]
fn junit_has_a_test_for_each_check_and_fails_as_the_command_does() {
    let folder = hostile();
    for line in WITH_CHECKS {
        let checks = folder.json(line)["checks"].as_array().unwrap().len();
        for flag in ["", " --fail-on-warn"] {
            let run = folder.run(&format!("{line} -f junit{flag}"));
            let xml = roxmltree::Document::parse(&run.stdout).unwrap();
            let count = |name| xml.descendants().filter(|node| node.has_tag_name(name)).count();
            assert_eq!(
                (count("testcase"), count("failure") > 0),
                (checks, run.code == 1),
                "{line}{flag}"
            );
            assert_eq!(
                xml.root_element().attribute("failures"),
                Some(&*count("failure").to_string())
            );
        }
    }
}

#[test]
fn a_page_is_written_beside_the_result_and_replaces_no_input() {
    let folder = hostile();
    for (number, line) in WITH_CHECKS.into_iter().enumerate() {
        folder.json(&format!("{line} --html pages/{number}.html"));
        let page = folder.read(&format!("pages/{number}.html"));
        assert!(page.contains("</html>") && !page.contains("<b>&"), "{line}");
    }
    folder.refuses("report r.json --html r.json", "would replace the input");
    folder.refuses("test c.json -o both --html ./both", "name one file");
}

#[test]
fn the_text_has_an_interval_and_a_confusion_table() {
    let text = Folder::copy_of("examples/eval").run("test contract.yaml").stdout;
    assert!(text.contains("0.875 (95% interval 0.640 to 0.965)"), "{text}");
    let table = "            refund  reject  review\n    refund  7       0       1\n    reject  1       3       0\n";
    assert!(text.contains(table), "{text}");
    assert!(text.lines().last().unwrap().starts_with("PASS: "));
}

#[test]
fn many_labels_get_their_commonest_mistakes_instead() {
    let labels: Vec<_> = (0..150).map(|n| format!("l{n}")).collect();
    let decision = json!({"name": "q", "type": "choice", "options": labels});
    let folder = Folder::with(
        json!({"decision": decision, "backend": {"provider": "mock", "position_bias": 1}}),
        &[],
    );
    let case = |label: &String| -> Value { json!({"input": "x", "expected": label}) };
    folder.rows("cases.jsonl", labels.iter().chain(&labels[99..100]).map(case));
    let text = folder.run("test c.json").stdout;
    assert!(text.contains("    expected  selected  cases\n    l99       l0        2\n"), "{text}");
    assert!(text.lines().count() < 70);
}

#[test]
fn every_help_ends_with_an_example() {
    let folder = Folder::new();
    for command in ["validate", "test", "fuzz", "report", "replay", "diff", "check", "run"] {
        let help = folder.run(&format!("{command} --help")).stdout;
        assert!(
            help.lines().last().unwrap().starts_with(&format!("  curbi eval {command} ")),
            "{help}"
        );
    }
}

#[test]
fn users_text_is_no_command_to_a_ci_runner() {
    let ids = ["::error::x", " \u{a0}::stop-commands::x", "a ##[error]x", "##vso[task.complete]"];
    let decision = json!({"name": "q", "type": "choice", "options": ids.map(str::trim)});
    let backend = json!({"provider": "mock", "position_bias": 1});
    let folder = Folder::with(json!({"decision": decision, "backend": backend}), &[]);
    folder.rows("cases.jsonl", ids.map(|id| json!({"id": id, "input": id, "expected": ids[2]})));
    for format in ["text", "junit", "markdown"] {
        let text = folder.run(&format!("test c.json -f {format}")).stdout;
        assert!(text.contains("error::x"), "{text}");
        assert!(!text.contains("##[") && !text.contains("##vso["), "{text}");
        assert!(!text.lines().any(|line| line.trim_start().starts_with("::")), "{text}");
    }
}

#[test]
fn markdown_fits_in_a_comment_however_much_there_is_to_say() {
    let labels: Vec<_> = (0..255).map(|n| format!("{n} {}", "`|".repeat(100))).collect();
    let folder = Folder::with(
        json!({
            "decision": {"name": "q", "type": "choice", "options": labels},
            "backend": {"provider": "mock", "position_bias": 1},
            "properties": {"option_order": {"max_flip_rate": 0}},
        }),
        &["x"; 5],
    );
    let pairs = folder.run("fuzz c.json --no-minimize -f markdown").stdout;
    assert!(pairs.contains("Failing pairs (10 of") && pairs.len() <= 65_536);

    let production = json!({"segments": ["k"], "segment_requirements": {"min_accuracy": 1}});
    folder.contract(json!({"production": production}));
    let record = |k| json!({"decision": "q", "probabilities": {"a": 1, "b": 0}, "selected": "a", "metadata": {"k": k}});
    folder.rows("r.jsonl", labels.iter().map(record));
    let segments = folder.run("check c.json -d r.jsonl -f markdown").stdout;
    assert!(segments.contains("more, in the JSON") && segments.len() <= 65_536);
}

/// Runs the workflow's install step on a repository with this one's manifests. Their packages
/// have nothing in them, since a real build takes minutes.
#[test]
#[cfg(unix)]
fn the_workflows_install_step_finds_the_command() {
    let page = include_str!("../../docs/evaluation.md");
    let step = page.lines().find_map(|line| line.split_once("run: cargo install ")).unwrap().1;
    let folder = Folder::new();
    for (manifest, name) in [
        (include_str!("../../Cargo.toml"), "curbi"),
        (include_str!("../../fuzz/Cargo.toml"), "fuzz"),
    ] {
        let package = manifest.lines().find(|line| line.starts_with("name = ")).unwrap();
        let rest = format!("[features]\ncli = []\n[[bin]]\nname = '{name}'\npath = 'main.rs'");
        std::fs::create_dir_all(folder.path(name)).unwrap();
        folder.write(&format!("{name}/Cargo.toml"), format!("[package]\n{package}\n{rest}"));
        folder.write(&format!("{name}/main.rs"), "fn main() {}");
    }
    let step = step.replace("${{ vars.CURBI_GIT }}", "file://$PWD");
    let run = folder.shell(&format!(
        "git init -q && git add . && git -c user.name=t -c user.email=t -c commit.gpgsign=false commit -qm t \
         && CARGO_HOME=$PWD/home CARGO_TARGET_DIR=$PWD/target {} install {step}",
        env!("CARGO")
    ));
    assert!(folder.path("home/bin/curbi").exists(), "{}", run.stderr);
}

#[test]
fn one_answer_is_routed_in_a_line_of_text() {
    let backend = json!({"provider": "mock", "default": {"a": 0.25, "b": 0.75}});
    let sure = json!({"when": {"confidence_gte": 0.9}, "action": "accept"});
    let policy = json!({"routes": [sure, {"action": "fallback", "backend": "default"}]});
    let text =
        Folder::with(json!({"backend": backend, "policy": policy}), &[]).run("run c.json x").stdout;
    assert_eq!(text, "fallback -> default · selected b · confidence 0.750 · route 1\n");
}
