//! Runs what the README and the docs show.
//!
//! - `rust` blocks are doctests, through `src/lib.rs`.
//! - A page's `sh` blocks run in order, in a folder with a copy of `examples` and `vectors`.
//! - A `yaml` block whose first line is `# NAME.yaml` is saved there under that name.
//! - In any other `yaml` block, the workflow steps that run `curbi` are run.
//! - Flow is a mock on loopback.
//! - Each line of a `text output` block must have been printed by the block before it.

#![cfg(all(feature = "cli", unix))]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use httpmock::MockServer;
use serde_json::json;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const CURBI: &str = env!("CARGO_BIN_EXE_curbi");

/// Each page's path from the root, and its text.
fn pages() -> Vec<(PathBuf, String)> {
    let entries = ["", "docs"]
        .into_iter()
        .flat_map(|folder| fs::read_dir(Path::new(ROOT).join(folder)).unwrap());
    let paths = entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension() == Some("md".as_ref()));
    paths
        .map(|path| (path.strip_prefix(ROOT).unwrap().into(), fs::read_to_string(&path).unwrap()))
        .collect()
}

/// Each fenced block's kind and text.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("\n```")
        .skip(1)
        .step_by(2)
        .map(|block| block.split_once('\n').unwrap_or((block, "")))
}

/// Says `REACH` to every case, and the same to every outcome.
fn flow() -> MockServer {
    let jgr = json!({"judgment": {"confidence": 0.82}, "falsifier": {"condition": "It turns up."}});
    let reply =
        json!({"verb": "REACH", "confidence": "high", "framing": "Parcel lost.", "jgr": jgr});
    let server = MockServer::start();
    server.mock(|when, then| {
        when.method("POST");
        then.body(reply.to_string());
    });
    server
}

fn run(page: &Path, text: &str, flow: &MockServer) -> usize {
    let folder = tempfile::tempdir().unwrap();
    let copied = Command::new("cp")
        .args(["-R", "examples", "vectors"])
        .arg(folder.path())
        .current_dir(ROOT)
        .status();
    assert!(copied.unwrap().success());

    let (mut script, mut expected) = (Vec::new(), Vec::new());
    for (kind, block) in blocks(text) {
        match (kind, block.lines().next().and_then(|line| line.strip_prefix("# "))) {
            ("sh", _) => script.push(format!("{block}\nprintf '\\0'\n")),
            ("yaml", Some(name)) if !name.contains(' ') => {
                fs::write(folder.path().join(name), block).unwrap();
            }
            ("yaml", _) => {
                let steps = block.lines().filter_map(|line| line.split_once("run: curbi "));
                script.extend(steps.map(|(_, step)| format!("curbi {step}\nprintf '\\0'\n")));
            }
            ("text output", _) => expected.push((script.len() - 1, block)),
            _ => {}
        }
    }
    let programs =
        format!("{}:{}", Path::new(CURBI).parent().unwrap().display(), env::var("PATH").unwrap());
    let mut bash = Command::new("bash");
    bash.args(["-ec", &format!("exec 2>&1\n{}", script.concat())])
        .current_dir(&folder)
        .env("PATH", programs)
        .env("GITHUB_STEP_SUMMARY", "step-summary.md")
        .envs([("FLOW_API_KEY", "mock-key"), ("FLOW_RESOLVER_URL", &flow.base_url())]);
    let output = bash.output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{}:\n{printed}", page.display());

    let printed: Vec<_> = printed.split('\0').collect();
    for (block, lines) in expected {
        let pieces = lines.lines().flat_map(|line| line.split('…'));
        let missing: Vec<_> =
            pieces.filter(|piece| !printed[block].contains(piece.trim())).collect();
        assert!(
            missing.is_empty(),
            "{} shows {missing:?}, but this was printed:\n{}",
            page.display(),
            printed[block]
        );
    }
    script.len()
}

#[test]
fn every_command_runs_and_prints_what_is_shown() {
    let flow = flow();
    let blocks: usize = pages().iter().map(|(page, text)| run(page, text, &flow)).sum();
    assert!(blocks > 20, "only {blocks} blocks were found");
}

#[test]
fn the_example_verifier_refuses_a_changed_or_shortened_log_and_openssl_reads_our_keys() {
    let page = r#"
```sh
hold() {
    echo '{"operation": "billing.refund", "subject": "A-1", "arguments": {"cents": 1}, "exchanges": []}' |
        curbi check --policy examples/refund/policy.json --stream --log log
}
verify() { python3 examples/verify_log.py checkpoint key.pub "$@" 2>&1; }
hold; curbi log rotate log archive; hold
curbi keygen key
openssl pkey -in key -pubout | cmp - key.pub
curbi log checkpoint log --key key > checkpoint
hold
verify archive log | grep intact
sed 's/A-1/A-2/' archive > changed
verify changed log | grep 'line 1 does not match its hash'
verify archive | grep 'does not pass through the checkpoint'
```"#;
    assert_eq!(run(Path::new("the verifier"), page, &flow()), 1);
}

#[test]
fn no_command_of_ours_stands_in_a_block_that_is_not_run() {
    for (page, text) in pages() {
        assert!(!text.contains("\n$ curbi "), "{}", page.display());
    }
}

#[test]
fn every_rust_snippet_is_a_doctest() {
    let lib = include_str!("../../src/lib.rs");
    for (page, text) in pages() {
        let has_rust = blocks(&text).any(|(kind, _)| kind.starts_with("rust"));
        assert_eq!(
            lib.contains(&format!("../{}\"", page.display())),
            has_rust,
            "{}",
            page.display()
        );
    }
}

#[test]
fn every_link_leads_somewhere() {
    for (page, text) in pages() {
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.starts_with("http")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = Path::new(ROOT).join(if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name(file)
            });
            assert!(target.exists(), "{}: {link}", page.display());
            assert!(
                heading.is_empty() || has_heading(&target, heading),
                "{}: {link}",
                page.display()
            );
        }
    }
}

fn has_heading(page: &Path, anchor: &str) -> bool {
    let as_anchor = |line: &str| {
        line.to_lowercase()
            .replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "")
            .trim()
            .replace(' ', "-")
    };
    fs::read_to_string(page)
        .unwrap()
        .lines()
        .any(|line| line.starts_with('#') && as_anchor(line) == anchor)
}

#[test]
fn every_commands_help_has_an_example() {
    let mut pending = vec![Vec::<String>::new()];
    let mut count = 0;
    while let Some(command) = pending.pop() {
        let help = Command::new(CURBI).args(&command).arg("--help").output().unwrap().stdout;
        let help = String::from_utf8(help).unwrap();
        let example = help.split("\nExample").nth(1).unwrap_or_default();
        assert!(
            example.contains(&format!("curbi {}", command.join(" "))),
            "curbi {command:?}:\n{help}"
        );

        let listed = help
            .lines()
            .skip_while(|line| *line != "Commands:")
            .skip(1)
            .take_while(|line| !line.is_empty());
        let names =
            listed.filter_map(|line| line.split_whitespace().next()).filter(|name| *name != "help");
        pending.extend(names.map(|name| [&command[..], &[name.to_owned()]].concat()));
        count += 1;
    }
    assert!(count > 20, "only {count} commands were found");
}
