//! `curbi redact`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use assert_cmd::assert::Assert;

const CURBI: &str = env!("CARGO_BIN_EXE_curbi");

fn redact(args: &[&str], input: impl Into<Vec<u8>>) -> Assert {
    assert_cmd::Command::new(CURBI).arg("redact").args(args).write_stdin(input).assert()
}

fn message(assert: &Assert) -> String {
    String::from_utf8_lossy(&assert.get_output().stderr).into_owned()
}

#[test]
fn files_as_people_save_them_give_one_result() {
    let text = "\u{feff}{\"b\": \"é\", \"pin\": 1}\r\n\r\n\"cvv=2\"";
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.into(), utf16] {
        redact(&["--secret-name", "pin"], bytes)
            .success()
            .stdout("{\"b\":\"é\",\"pin\":\"[REDACTED]\"}\n\"cvv=[REDACTED]\"\n");
    }
}

#[test]
fn a_bad_line_is_named_and_never_shown() {
    let failed = redact(&[], "1\n\n{\"password\":hunter2}\n2\n").code(2).stdout("1\n");
    let message = message(&failed);
    assert!(message.starts_with("error: standard input: line 3: not JSON, from column 13; "));
    assert!(!message.contains("hunter2"));

    redact(&[], b"\"\xff\"".as_slice())
        .code(2)
        .stderr("error: standard input: line 1: not valid UTF-8; save the file as UTF-8\n");
}

#[test]
fn a_line_over_the_limit_is_refused() {
    let failed = redact(&[], vec![b'1'; (64 << 20) + 1]).code(2);
    assert!(message(&failed).contains("line 1: longer than 64 MiB"));
}

#[test]
fn each_line_is_answered_before_the_next_is_sent() {
    let mut command = Command::new(CURBI);
    let mut child =
        command.arg("redact").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut input = child.stdin.take().unwrap();
    for _ in 0..2 {
        input.write_all(b"{\"cvv\":1}\n\n").unwrap();
        assert_eq!(lines.next().unwrap().unwrap(), r#"{"cvv":"[REDACTED]"}"#);
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}
