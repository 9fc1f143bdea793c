//! An exchange to time, and the things that are timed on it.

pub mod generate;

use std::hint::black_box;
use std::time::{Duration, Instant};

use curbi_decisions::{
    Body, Outcome, Policy, Provider, Receipt, Record, check_action, compile_decision_policy,
    decision_receipt, normalize_decisions, normalize_systemone, route,
};
use serde_json::Value;
use sha2::{Digest, Sha256};
use time::OffsetDateTime;
use time::macros::datetime;

pub const QUESTION: &str = "refund_eligible";
pub const OPERATION: &str = "billing.refund";
pub const NOW: OffsetDateTime = datetime!(2027-01-02 09:30 UTC);
pub const RECEIVED_AT: &str = "2027-01-02T09:30:00Z";

/// The three files of a workload.
#[derive(Clone)]
pub struct Texts {
    pub policy: String,
    pub request: String,
    pub response: String,
}

pub struct Workload {
    pub texts: Texts,
    pub provider: Provider,
    pub policy: Policy,
    is_openai: bool,
    /// The canonical forms of the routed record and of its receipt.
    canonical: Vec<Vec<u8>>,
}

impl Workload {
    pub fn new(texts: Texts) -> Self {
        let parse = |text| serde_json::from_str::<Value>(text).expect("a workload is JSON");
        let pinned = &parse(&texts.policy)["decisions"][QUESTION]["pin"][0]["provider"];
        let mut workload = Self {
            provider: Provider::new(pinned.as_str().expect("the policy pins a provider")),
            policy: compile_decision_policy(&texts.policy).expect("the policy compiles"),
            is_openai: parse(&texts.request)["questions"].is_array(),
            canonical: Vec::new(),
            texts,
        };
        let records = workload
            .records(Body::bytes(&workload.texts.request), Body::bytes(&workload.texts.response));
        workload.canonical = canonical_forms(&records, &workload.judge(&records).0);
        workload
    }

    /// Normalize from bytes, route, receipt and `check_action`.
    pub fn pipeline(&self) -> (Receipt, bool) {
        let Texts { request, response, .. } = black_box(&self.texts);
        self.judge(&self.records(Body::bytes(request), Body::bytes(response)))
    }

    /// SHA-256 of the bytes that a receipt demands be hashed.
    pub fn floor(&self) {
        hash([&self.texts.request, &self.texts.response]);
        hash(&self.canonical);
    }

    pub fn records(&self, request: Body<'_>, response: Body<'_>) -> Vec<Record> {
        let normalize = if self.is_openai { normalize_decisions } else { normalize_systemone };
        normalize(self.provider.clone(), request, response, Some(RECEIVED_AT))
            .expect("the exchange is well formed")
    }

    /// The receipt, and whether the operation is authorized.
    pub fn judge(&self, records: &[Record]) -> (Receipt, bool) {
        let policy = &self.policy;
        let result =
            route(policy, QUESTION, records, black_box(NOW)).expect("the policy has the question");
        let receipt =
            decision_receipt(policy, QUESTION, records, &result, None).expect("same policy");
        let findings = check_action(policy, QUESTION, &result, OPERATION).expect("same policy");
        (receipt, result.outcome() == Outcome::Act && findings.is_empty())
    }
}

pub fn hash(texts: impl IntoIterator<Item: AsRef<[u8]>>) {
    for text in texts {
        black_box(Sha256::digest(black_box(text.as_ref())));
    }
}

/// The texts behind a receipt's digests. Only their lengths matter to a hash's time, and sorting
/// keys changes no length.
pub fn canonical_forms(records: &[Record], receipt: &Receipt) -> Vec<Vec<u8>> {
    let own_digest = format!(",\"receipt_digest\":\"{}\"", receipt.digest());
    let routed = records.iter().filter(|record| record.question_id() == QUESTION);
    let texts = routed.map(Record::to_json).chain([receipt.to_json().replace(&own_digest, "")]);
    texts.map(String::into_bytes).collect()
}

/// Each job's time in nanoseconds: the least of many short rounds, interleaved so that a busy
/// machine treats them alike.
pub fn least_times<const N: usize>(jobs: [&dyn Fn(); N]) -> [f64; N] {
    const ROUND: Duration = Duration::from_micros(300);
    const TOTAL: Duration = Duration::from_millis(900);

    let time = |job: &dyn Fn(), calls: u32| {
        let start = Instant::now();
        (0..calls).for_each(|_| job());
        start.elapsed()
    };
    let calls = jobs
        .map(|job| (0..24).map(|power| 1 << power).find(|&n| time(job, n) >= ROUND).unwrap_or(1));
    let mut least = [f64::INFINITY; N];
    let (start, mut rounds) = (Instant::now(), 0);
    while start.elapsed() < TOTAL || rounds < 5 {
        for ((job, calls), least) in jobs.into_iter().zip(calls).zip(&mut least) {
            *least = least.min(time(job, calls).as_secs_f64() * 1e9 / f64::from(calls));
        }
        rounds += 1;
    }
    least
}
