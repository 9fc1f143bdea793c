//! A scratch folder with a policy in it, and `curbi` run there.

use std::fs;
use std::io::{BufRead, BufReader, Lines, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::Duration;

use assert_cmd::assert::Assert;
use curbi_decisions::Gate;
use serde_json::{Value, json};
use tempfile::TempDir;

pub const CURBI: &str = env!("CARGO_BIN_EXE_curbi");
pub const NOW: &str = "2027-01-02T09:30:00Z";
pub const STREAM: &str = "check --policy policy.json --stream --log LOG";
/// It stands in every request, and must reach no log.
pub const CUSTOMERS_TEXT: &str = "my kettle is cracked";

/// A refund needs `eligible` to be surely true, and `fraud` surely false.
pub fn policy() -> Value {
    let decision = |option: &str| {
        json!({
            "allowed": ["true", "false"], "act_at": 0.9, "below": "escalate",
            "require_calibration": false, "operations": {option: "refund"}
        })
    };
    json!({
        "decisions": {"eligible": decision("true"), "fraud": decision("false")},
        "gate": {"refund": {"requires": ["eligible", "fraud"], "subject_at": "unchecked"}},
        "questions": {"eligible": "varies", "fraud": "varies"}
    })
}

pub fn gate() -> Gate {
    Gate::from_json(policy().to_string()).unwrap()
}

/// A stream's line, in which the model gives these two probabilities.
pub fn case(subject: &str, eligible: f64, fraud: f64) -> Value {
    let (question, answer) = (json!({"type": "noul"}), |p: f64| json!({"type": "noul", "noul": p}));
    json!({"id": subject, "operation": "refund", "subject": subject, "now": NOW, "exchanges": [{
        "provider": "typesafe",
        "request": {
            "model": "jev-1.13.0", "state": CUSTOMERS_TEXT,
            "questions": {"eligible": question, "fraud": question}
        },
        "response": {"answers": {"eligible": answer(eligible), "fraud": answer(fraud)}},
        "received_at": NOW
    }]})
}

pub fn sure(subject: &str) -> Value {
    case(subject, 0.97, 0.01)
}

/// A sure case for this amount.
pub fn claim(subject: &str, cents: u64) -> Value {
    let mut case = sure(subject);
    case["arguments"] = json!({"cents": cents});
    case
}

/// The same case, asked again a second later.
pub fn later(case: &Value) -> Value {
    serde_json::from_str(&case.to_string().replace(NOW, "2027-01-02T09:30:01Z")).unwrap()
}

/// Permits for the subjects `PREFIX-0`, `PREFIX-1` and so on.
pub fn many(prefix: &str, count: usize) -> Vec<Value> {
    (0..count).map(|n| sure(&format!("{prefix}-{n}"))).collect()
}

pub fn to_lines(values: &[Value]) -> String {
    values.iter().map(|value| value.to_string() + "\n").collect()
}

pub fn from_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn stdout(run: &Assert) -> String {
    String::from_utf8(run.get_output().stdout.clone()).unwrap()
}

pub fn stderr(run: &Assert) -> String {
    String::from_utf8(run.get_output().stderr.clone()).unwrap()
}

pub fn printed(run: &Assert) -> Value {
    serde_json::from_str(&stdout(run)).unwrap()
}

pub fn members(values: &[Value], key: &str) -> Vec<Value> {
    values.iter().map(|value| value[key].clone()).collect()
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in {text:?}");
}

/// Runs each of these functions as a test, with a desk for each kind of store.
macro_rules! in_each_store {
    ($($test:ident,)+) => {
        mod in_a_file {
            $(#[test] fn $test() { super::$test(&crate::support::Desk::new()) })+
        }
        mod in_postgres {
            $(
                #[test]
                #[ignore = "needs PostgreSQL"]
                fn $test() { super::$test(&crate::postgres::Database::new()) }
            )+
        }
    };
}
pub(crate) use in_each_store;

pub struct Desk {
    folder: TempDir,
    /// What the word `LOG` stands for in a command.
    log: String,
}

impl Desk {
    pub fn new() -> Self {
        Self::at("log".into())
    }

    /// A desk whose `LOG` is this file or URL.
    pub fn at(log: String) -> Self {
        let desk = Self { folder: TempDir::new().unwrap(), log };
        desk.write("policy.json", policy().to_string());
        desk
    }

    /// A desk whose `log` has this many permits.
    pub fn with_entries(count: usize) -> Self {
        let desk = Self::new();
        desk.append(&many("A", count));
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The log, for the library.
    pub fn location(&self) -> PathBuf {
        if self.log.contains("://") { self.log.clone().into() } else { self.path(&self.log) }
    }

    pub fn change_policy(&self, change: impl FnOnce(&mut Value)) {
        let mut policy = serde_json::from_str(&self.read("policy.json")).unwrap();
        change(&mut policy);
        self.write("policy.json", policy.to_string());
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Each with its line feed.
    pub fn lines(&self, name: &str) -> Vec<String> {
        self.read(name).split_inclusive('\n').map(str::to_owned).collect()
    }

    pub fn mode(&self, name: &str) -> u32 {
        fs::metadata(self.path(name)).unwrap().permissions().mode() & 0o777
    }

    pub fn names(&self) -> Vec<String> {
        let names =
            fs::read_dir(self.folder.path()).unwrap().map(|entry| entry.unwrap().file_name());
        names.map(|name| name.into_string().unwrap()).collect()
    }

    /// `program`, in the folder. Should it call Flow by mistake, it finds a closed port on loopback.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.folder.path()).env("FLOW_RESOLVER_URL", "http://127.0.0.1:0");
        command.env_remove("FLOW_API_KEY").env_remove("FJP_API_KEY").env_remove("PGPASSWORD");
        command
    }

    pub fn command(&self, args: &str) -> Command {
        let mut command = self.program(CURBI);
        command.args(args.split(' ').map(|arg| if arg == "LOG" { &self.log } else { arg }));
        command
    }

    pub fn curbi(&self, args: &str) -> Assert {
        feed(self.command(args), "")
    }

    /// Logs the cases, and returns the replies.
    pub fn append(&self, cases: &[Value]) -> Vec<Value> {
        from_lines(&stdout(&feed(self.command(STREAM), to_lines(cases)).success()))
    }

    /// Writes a case's bodies to files, and returns the arguments that judge it.
    pub fn one(&self, case: &Value) -> String {
        self.write("request.json", case["exchanges"][0]["request"].to_string());
        self.write("response.json", case["exchanges"][0]["response"].to_string());
        format!(
            "check --policy policy.json --operation refund --subject {} --provider typesafe \
             --request request.json --response response.json --now {NOW}",
            case["subject"].as_str().unwrap()
        )
    }

    /// How many verdicts these files hold, which must be intact.
    #[track_caller]
    pub fn verified(&self, files: &str) -> usize {
        let report = printed(&self.curbi(&format!("log verify --json {files}")).success());
        report["entries"].as_u64().unwrap().try_into().unwrap()
    }

    /// The report on files that must not be intact.
    #[track_caller]
    pub fn fault(&self, files: &str) -> Value {
        let report = printed(&self.curbi(&format!("log verify --json {files}")).code(1));
        assert_eq!(report["ok"], false);
        report
    }

    /// The hash of the log's last line.
    pub fn head(&self) -> Value {
        printed(&self.curbi("log verify --json LOG").success())["head"].clone()
    }

    /// The numbers of the holds that await a review.
    #[track_caller]
    pub fn pending(&self) -> Vec<u64> {
        let holds = from_lines(&stdout(&self.curbi("log pending LOG --json").success()));
        holds.iter().map(|hold| hold["entry"].as_u64().unwrap()).collect()
    }

    #[track_caller]
    pub fn assert_replays(&self) {
        self.curbi("log replay LOG").success();
    }

    pub fn entries(&self, files: &str) -> Vec<Value> {
        from_lines(&stdout(&self.curbi(&format!("log show --json {files}")).success()))
    }
}

pub fn feed(command: Command, input: impl Into<Vec<u8>>) -> Assert {
    let mut command = assert_cmd::Command::from_std(command);
    command.timeout(Duration::from_mins(1)).write_stdin(input).assert()
}

/// A running `curbi check --stream`.
pub struct Stream {
    pub child: Child,
    pub input: ChildStdin,
    pub output: Lines<BufReader<ChildStdout>>,
}

impl Stream {
    pub fn start(mut command: Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap()).lines();
        Self { input: child.stdin.take().unwrap(), output, child }
    }

    pub fn send(&mut self, cases: &[Value]) {
        self.send_text(&to_lines(cases));
    }

    pub fn send_text(&mut self, text: &str) {
        self.input.write_all(text.as_bytes()).unwrap();
    }

    pub fn reply(&mut self) -> Value {
        serde_json::from_str(&self.output.next().unwrap().unwrap()).unwrap()
    }

    pub fn ask(&mut self, case: Value) -> Value {
        self.send(&[case]);
        self.reply()
    }

    /// Asks about `cases`, `batch` at a time, and expects the stream to end well after them.
    pub fn ask_all(mut self, cases: &[Value], batch: usize) -> Vec<Value> {
        let mut replies = Vec::new();
        for cases in cases.chunks(batch) {
            self.send(cases);
            replies.extend(cases.iter().map(|_| self.reply()));
        }
        assert_eq!(self.end(), Some(0));
        replies
    }

    /// Ends the input, and returns the exit status.
    pub fn end(mut self) -> Option<i32> {
        drop(self.input);
        self.child.wait().unwrap().code()
    }
}

/// Makes the chain anew over changed lines, as someone who can write the file could.
pub fn rechained(lines: &[String]) -> String {
    let mut previous = curbi_decisions::Digest::from([0; 32]);
    let sealed = lines.iter().map(|line| {
        let (body, _) = line.rsplit_once(r#","previous":"#).unwrap();
        let covered = format!(r#"{body},"previous":"{previous}""#);
        previous = curbi_decisions::Digest::of_bytes(covered.as_bytes());
        format!("{covered},\"hash\":\"{previous}\"}}\n")
    });
    sealed.collect()
}
