//! `curbi check --resolve`, and resolutions in the log, against a mock of Flow on loopback.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier, Mutex, mpsc};
use std::thread;
use std::time::{Duration, UNIX_EPOCH};

use curbi_decisions::flow::{Case, Resolver, Settings, is_soft};
use curbi_decisions::log::{Log, Reader};
use curbi_decisions::stream::Line;
use curbi_decisions::{Body, Exchange, Next, Provider, SimpleAction};
use serde_json::{Value, json};

use crate::support::{
    Desk, STREAM, Stream, assert_has, case, feed, from_lines, gate, members, printed, rechained,
    stderr, stdout, sure, to_lines,
};

const KEY: &str = "mock-key-0001";

/// Answers each call in a thread of its own, with the verb that its evidence names.
struct Flow {
    url: String,
    prose: Arc<Mutex<Vec<String>>>,
}

impl Flow {
    fn new(before_answering: impl Fn() + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let flow = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            prose: Arc::default(),
        };
        let shared = Arc::new((Arc::clone(&flow.prose), before_answering));
        thread::spawn(move || {
            for (mut call, shared) in listener.incoming().flatten().zip(std::iter::repeat(shared)) {
                thread::spawn(move || {
                    let prose = read_prose(&call);
                    shared.0.lock().unwrap().push(prose.clone());
                    shared.1();
                    // A client that has given up may have hung up.
                    let _ = call.write_all(answer(&prose).as_bytes());
                });
            }
        });
        flow
    }

    fn command(&self, desk: &Desk, args: &str) -> Command {
        let mut command = desk.command(args);
        command.env("FLOW_RESOLVER_URL", &self.url).env("FLOW_API_KEY", KEY);
        command
    }

    fn calls(&self) -> Vec<String> {
        self.prose.lock().unwrap().clone()
    }
}

fn read_prose(call: &TcpStream) -> String {
    let mut call = BufReader::new(call);
    let head = (&mut call).lines().map(Result::unwrap).take_while(|line| !line.is_empty());
    let length =
        head.filter_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    let length = length.last().unwrap();
    let body: Value = serde_json::from_reader(call.take(length)).unwrap();
    body["context"].as_str().unwrap().to_owned()
}

/// Every reply repeats the key, as a careless server might.
fn answer(prose: &str) -> String {
    let verb = prose.split(r#""verb":""#).nth(1).and_then(|rest| rest.split('"').next());
    let body = json!({
        "verb": verb, "confidence": "high", "request_id": "fl_1", "framing": KEY, "error": KEY,
        "jgr": {"judgment": {"confidence": 0.82}, "falsifier": {"condition": "It turns up."}}
    })
    .to_string();
    let status = if verb == Some("FAIL") { 500 } else { 200 };
    format!(
        "HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    )
}

fn doubtful(subject: &str, verb: &str) -> Value {
    let mut line = case(subject, 0.85, 0.01);
    line["evidence"] = json!({"verb": verb, "password": "hunter2"});
    line
}

/// A log with each kind of resolution, between two verdicts that need none.
fn resolved() -> (Desk, Vec<Value>) {
    let (desk, flow) = (Desk::new(), Flow::new(|| {}));
    let mut cases = vec![sure("sure")];
    cases.extend(["REACH", "SKIP", "WAIT", "FAIL"].map(|verb| doubtful(verb, verb)));
    cases.push(case("fraud", 0.85, 0.99));
    let run = feed(flow.command(&desk, &format!("{STREAM} --resolve")), to_lines(&cases)).success();
    assert_eq!(flow.calls().len(), 4);
    let seen = [stdout(&run), stderr(&run), desk.read("log"), flow.calls().concat()].concat();
    assert!(!seen.contains(KEY) && !seen.contains("hunter2"));
    (desk, from_lines(&stdout(&run)))
}

#[test]
fn flows_permit_counts_and_overrides_no_objection() {
    let (desk, flow) = (Desk::new(), Flow::new(|| {}));
    desk.append(&[sure("paid"), case("rejected", 0.85, 0.01)]);
    desk.curbi("log review log 2 reject --by dana").success();
    let cases = [
        doubtful("new", "REACH"),
        sure("new"),
        doubtful("paid", "REACH"),
        doubtful("rejected", "REACH"),
    ];
    let run = feed(flow.command(&desk, &format!("{STREAM} --resolve")), to_lines(&cases)).success();
    let replies = from_lines(&stdout(&run));
    assert_eq!(members(&replies, "next"), ["proceed", "ask_person", "ask_person", "ask_person"]);
    assert_eq!((flow.calls().len(), desk.pending()), (3, vec![4, 5, 6]));
    desk.curbi("log review log 5 approve --by dana").success();
    desk.assert_replays();
}

#[test]
fn a_logged_hold_is_not_soft() {
    let desk = Desk::new();
    let line = doubtful("A-1", "REACH").to_string();
    let verdict = Line::parse(line.as_bytes()).authorize(&gate(), UNIX_EPOCH.into()).unwrap();
    assert!(is_soft(verdict.ruling()));
    assert!(!is_soft(Log::open(desk.location()).unwrap().submit(verdict).wait().unwrap().ruling()));
}

#[test]
fn resolutions_are_given_stored_shown_and_replayed() {
    let (desk, replies) = resolved();
    assert_eq!(
        members(&replies, "next"),
        ["proceed", "proceed", "refuse", "ask_person", "ask_person", "refuse"]
    );
    let entries = desk.entries("log");
    for member in ["subject", "permitted", "next", "resolution"] {
        assert_eq!(members(&entries, member), members(&replies, member));
    }
    let shown = stdout(&desk.curbi("log show log"));
    assert_has(
        &shown,
        "PERMITTED refund for REACH: eligible is true at 0.85 (hand_off, below_threshold)",
    );
    assert_has(&shown, "; Flow: ACT (flow.reach, fl_1)\n");
    assert_has(shown.lines().nth(4).unwrap(), "500");
    assert_eq!(printed(&desk.curbi("log show log --count --json"))["resolutions"], 4);

    desk.curbi("log replay log").success();
    assert_eq!(
        printed(&desk.curbi("log replay log --policy policy.json --json").success())["unchanged"],
        6
    );
}

#[test]
fn one_verdict_is_resolved_on_the_evidence_in_a_file() {
    let (desk, flow) = (Desk::new(), Flow::new(|| {}));
    let args = desk.one(&case("A-1", 0.85, 0.01)) + " --resolve --evidence evidence.json --log log";
    for (verb, status) in [("REACH", 0), ("SKIP", 1), ("FAIL", 1)] {
        desk.write("evidence.json", format!("\u{feff}{:#}", json!({"verb": verb})));
        let said = stdout(&feed(flow.command(&desk, &args), "").code(status));
        assert_eq!(said.contains("Flow's reference: fl_1"), verb != "FAIL");
    }
    assert_eq!(members(&desk.entries("log"), "next"), ["proceed", "refuse", "ask_person"]);

    desk.write("evidence.json", "{");
    assert_has(&stderr(&feed(flow.command(&desk, &args), "").code(2)), "evidence.json: not JSON");
    assert_has(&stderr(&desk.curbi(&args).code(2)), "FLOW_API_KEY");
    assert_eq!(flow.calls().len(), 3);
}

#[test]
fn without_the_flag_no_connection_is_made() {
    let (desk, flow) = (Desk::new(), Flow::new(|| {}));
    let line = doubtful("A-1", "REACH");
    feed(flow.command(&desk, &desk.one(&line)), "").code(1);
    for args in [STREAM, "check --policy policy.json --stream"] {
        assert_eq!(
            printed(&feed(flow.command(&desk, args), line.to_string()))["next"],
            "ask_person"
        );
    }
    assert_eq!(flow.calls().len(), 0);
}

#[test]
fn a_bounded_number_of_calls_overlap_and_the_order_is_kept() {
    let (under_way, most) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let (three, seen) = (Barrier::new(3), Arc::clone(&most));
    let flow = Flow::new(move || {
        let place = under_way.fetch_add(1, SeqCst) + 1;
        seen.fetch_max(place, SeqCst);
        three.wait();
        // The first to come is the last to leave.
        thread::sleep(Duration::from_millis(60 / place as u64));
        under_way.fetch_sub(1, SeqCst);
    });
    let line = |n: usize| match n % 3 {
        0 => doubtful(&n.to_string(), "SKIP"),
        1 => doubtful(&n.to_string(), "REACH"),
        _ => sure(&n.to_string()),
    };
    let cases: Vec<_> = (0..18).map(line).collect();
    let args = "check --policy policy.json --stream --resolve --flow-calls 3";
    let replies =
        from_lines(&stdout(&feed(flow.command(&Desk::new(), args), to_lines(&cases)).success()));
    assert_eq!(members(&replies, "id"), members(&cases, "id"));
    assert_eq!(members(&replies, "permitted"), [false, true, true].repeat(6));
    assert_eq!(most.load(SeqCst), 3);
}

#[test]
fn a_call_holds_up_neither_earlier_lines_nor_the_log() {
    let (arrived, arrival) = mpsc::channel();
    let release = Arc::new(Barrier::new(2));
    let held = Arc::clone(&release);
    let flow = Flow::new(move || {
        arrived.send(()).unwrap();
        held.wait();
    });
    let desk = Desk::new();
    let mut writer = Stream::start(flow.command(&desk, &format!("{STREAM} --resolve")));
    writer.send(&[sure("before"), doubtful("waiting", "REACH")]);
    assert_eq!(writer.reply()["id"], "before");
    arrival.recv().unwrap();
    File::open(desk.path("log")).unwrap().try_lock().unwrap();
    desk.append(&[sure("meanwhile")]);

    release.wait();
    assert_eq!((writer.reply()["permitted"].as_bool(), writer.end()), (Some(true), Some(0)));
    assert_eq!(members(&desk.entries("log"), "subject"), ["before", "meanwhile", "waiting"]);
}

#[test]
fn a_call_that_takes_too_long_leaves_the_case_with_a_person() {
    let (desk, flow) = (Desk::new(), Flow::new(|| thread::sleep(Duration::from_secs(5))));
    let args = format!("{STREAM} --resolve --flow-timeout 0.1");
    let reply = printed(&feed(flow.command(&desk, &args), doubtful("A-1", "REACH").to_string()));
    assert_eq!(
        [&reply["next"], &reply["resolution"]["resolution_status"]],
        ["ask_person", "unavailable"]
    );
}

#[test]
fn the_library_logs_a_resolution_before_it_gives_the_permit() {
    let (desk, flow) = (Desk::new(), Flow::new(|| {}));
    let mut settings = Settings::new(KEY);
    settings.base_url = flow.url;
    let resolver = Resolver::new(settings).unwrap();
    let (line, now) = (doubtful("A-1", "REACH"), time::OffsetDateTime::now_utc());
    let body = |side| Body::value(&line["exchanges"][0][side]);
    let asked = [Exchange::new(Provider::TYPESAFE, body("request"), body("response"), now)];
    let (action, case) =
        (SimpleAction::new("refund", "A-1"), Case::new().evidence(&line["evidence"]));

    let log = Log::open(desk.path("log")).unwrap();
    let verdict =
        log.authorize_and_resolve(&gate(), action, &asked, now, &resolver, &case).unwrap();
    let entry = Reader::open([log.path()]).unwrap().next().unwrap().unwrap();
    assert_eq!((verdict.ruling().next(), entry.next()), (Next::Proceed, Next::Proceed));
    assert_eq!(entry.resolution().unwrap(), verdict.ruling().resolution().unwrap().to_json());
}

#[test]
fn replay_finds_a_resolution_that_does_not_belong() {
    let (desk, _) = resolved();
    let mut lines = desk.lines("log");
    let resolution = |line: &str| {
        line[line.find(r#""next_before""#).unwrap()..line.rfind(r#","entries""#).unwrap()]
            .to_owned()
    };
    let permit = |line: &str, next| {
        line.replacen(&format!(r#"false,"next":"{next}""#), r#"true,"next":"proceed""#, 1)
    };
    let reach = resolution(&lines[1]);
    lines[1] = lines[1].replace("It turns up.", "Nothing could.");
    lines[2] = permit(&lines[2], "refuse");
    lines[3] = permit(&lines[3], "ask_person").replace(&resolution(&lines[3]), &reach);
    desk.write("log", rechained(&lines));
    let report = printed(&desk.curbi("log replay log --json").code(1));
    assert_eq!(members(report["differences"].as_array().unwrap(), "entry"), [2, 3, 4]);
}
