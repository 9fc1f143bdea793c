//! Fuzzes the log's readers. An input is a log's lines without their seals, which are added so that
//! the lines get past the hash chain.

#![no_main]

use std::sync::LazyLock;

use curbi_decisions::log::{Filter, Reader, Source};
use curbi_decisions::{Digest, Gate};

static GATE: LazyLock<Gate> =
    LazyLock::new(|| Gate::from_json(include_str!("../../examples/refund/policy.json")).unwrap());

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (mut log, mut entries, mut previous) = (Vec::new(), 0, Digest::from([0; 32]));
    for line in input.split(|&byte| byte == b'\n') {
        let start = log.len();
        entries += u64::from(line.windows(16).take(20).any(|it| it == br#""kind":"verdict""#));
        log.extend(line);
        log.extend(format!(r#","entries":{entries},"previous":"{previous}""#).bytes());
        previous = Digest::of_bytes(&log[start..]);
        log.extend(format!(",\"hash\":\"{previous}\"}}\n").bytes());
    }
    let reader = || Reader::new([Source::stream("log", log.as_slice())]);
    let _ = (reader().verify(), reader().replay(), reader().compare(&GATE));
    for event in reader().events(Filter::default()).map_while(Result::ok) {
        assert!(!event.to_string().contains(char::is_control));
    }
});
