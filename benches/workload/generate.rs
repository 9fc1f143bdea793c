//! Exchanges of five shapes, with text drawn from a seed.

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use super::{OPERATION, QUESTION, Texts};

/// Mostly ASCII, with an escape or another script now and then.
pub const PROSE: &[&str] = &[
    "the",
    "kettle",
    "shipment",
    "never",
    "came",
    "refund",
    "please",
    "déjà",
    "broken",
    "lid,",
    "receipt",
    "order",
    "was",
    "billed",
    "again.",
    "support",
    "返品",
    "address",
    "carrier",
    "label",
    "size",
    "wrong.",
    "thanks",
    "card",
    "since",
    "Monday",
    "packaging",
    "torn.\n",
    "exchange",
    "voucher",
    "delivery",
    "window",
];

/// Makes the texts of one workload.
pub struct Generator {
    rng: StdRng,
    words: &'static [&'static str],
}

/// The five standard workloads.
pub fn standard() -> [(&'static str, Texts); 5] {
    Generator::new(PROSE).standard()
}

impl Generator {
    /// The seed is `CURBI_BENCH_SEED`, or 0.
    pub fn new(words: &'static [&'static str]) -> Self {
        let seed =
            std::env::var("CURBI_BENCH_SEED").map_or(0, |seed| seed.parse().expect("a number"));
        Self { rng: StdRng::seed_from_u64(seed), words }
    }

    /// One of each workload, with other text at each call.
    pub fn standard(&mut self) -> [(&'static str, Texts); 5] {
        [
            ("small", self.small()),
            ("typical", self.typical()),
            ("long-state", self.long_state()),
            ("many-options", self.many_options()),
            ("many-questions", self.many_questions()),
        ]
    }

    fn small(&mut self) -> Texts {
        let (state, question) = (self.message(4), self.choice(3));
        systemone(&state, &[question])
    }

    /// A message, twenty orders and ten questions of all three types.
    pub fn typical(&mut self) -> Texts {
        let orders = list((0..20).map(|index| {
            let (total, note) =
                (f64::from(self.rng.random_range(100..99_999)) / 100.0, self.text(6));
            format!(
                r#"{{"id":{},"total":{total},"paid":{},"note":{note}}}"#,
                41_000 + index,
                self.rng.random_bool(0.5)
            )
        }));
        let state = format!(r#"{{{ACTION},"message":{},"orders":[{orders}]}}"#, self.text(200));
        let questions: Vec<_> = (0..10)
            .map(|index| match index % 5 {
                0 => self.choice(3 + index),
                2 => self.score(5),
                3 => self.choice(4),
                _ => self.yes_or_no(),
            })
            .collect();
        systemone(&state, &questions)
    }

    fn long_state(&mut self) -> Texts {
        let (state, question) = (self.message(38_000), self.choice(3));
        systemone(&state, &[question])
    }

    fn many_options(&mut self) -> Texts {
        let (state, question) = (self.message(40), self.choice(255));
        systemone(&state, &[question])
    }

    /// Two hundred questions in OpenAI's shape.
    fn many_questions(&mut self) -> Texts {
        let (mut questions, mut answers) = (Vec::new(), Vec::new());
        for index in 0..200 {
            let (name, instructions) = (id(index), self.text(10));
            if index % 2 == 0 {
                let shares = self.shares(3);
                let choices = list((0..3).map(|n| {
                    format!(r#"{{"value":"{}","description":{}}}"#, option(n), self.text(4))
                }));
                let given = list((0..3).map(|n| {
                    format!(r#"{{"value":"{}","probability":{}}}"#, option(n), shares[n])
                }));
                questions.push(format!(r#"{{"type":"choice","name":"{name}","instructions":{instructions},"choices":[{choices}]}}"#));
                answers.push(format!(r#"{{"type":"choice","name":"{name}","choice":"eligible","confidence":0.9,"probabilities":[{given}]}}"#));
            } else {
                let yes: f64 = self.rng.random();
                questions.push(format!(
                    r#"{{"type":"predicate","name":"{name}","instructions":{instructions}}}"#
                ));
                answers
                    .push(format!(r#"{{"type":"predicate","name":"{name}","probability":{yes}}}"#));
            }
        }
        Texts {
            policy: policy("openai", "gpt-6-luna", &questions[0]),
            request: format!(
                r#"{{"model":"gpt-6-luna","input":{},"questions":[{}]}}"#,
                json!(self.message(300)),
                list(questions)
            ),
            response: format!(r#"{{"model":"gpt-6-luna","answers":[{}],{USAGE}}}"#, list(answers)),
        }
    }

    fn choice(&mut self, options: usize) -> (String, String) {
        let shares = self.shares(options);
        let criteria = list((0..options).map(|n| format!(r#""{}":{}"#, option(n), self.text(5))));
        let given = list((0..options).map(|n| format!(r#""{}":{}"#, option(n), shares[n])));
        (
            format!(
                r#"{{"type":"choice","instructions":{},"criteria":{{{criteria}}}}}"#,
                self.text(9)
            ),
            format!(
                r#"{{"type":"choice","choice":"eligible","confidence":0.9,"probabilities":{{{given}}}}}"#
            ),
        )
    }

    fn score(&mut self, levels: usize) -> (String, String) {
        let shares = self.shares(levels);
        let names: Vec<_> = (0..levels).map(|_| self.text(4)).collect();
        let legend = list(names.iter().enumerate().map(|(n, name)| format!(r#""{n}":{name}"#)));
        let given = list(shares.iter().enumerate().map(|(n, share)| format!(r#""{n}":{share}"#)));
        (
            format!(
                r#"{{"type":"score","instructions":{},"criteria":[{}]}}"#,
                self.text(9),
                list(names)
            ),
            format!(
                r#"{{"type":"score","score":0.08,"confidence":0.87,"legend":{{{legend}}},"probabilities":{{{given}}}}}"#
            ),
        )
    }

    fn yes_or_no(&mut self) -> (String, String) {
        let yes = f64::from(self.rng.random_range(0..100)) / 100.0;
        (
            format!(r#"{{"type":"noul","instructions":{}}}"#, self.text(10)),
            format!(r#"{{"type":"noul","noul":{yes}}}"#),
        )
    }

    /// Two-decimal probabilities that favour the first option.
    fn shares(&mut self, options: usize) -> Vec<f64> {
        let mut hundredths = vec![0; options];
        hundredths[0] = 94;
        (0..6).for_each(|_| hundredths[self.rng.random_range(0..options)] += 1);
        hundredths.into_iter().map(|share: u8| f64::from(share) / 100.0).collect()
    }

    /// A state with a message of this many words.
    fn message(&mut self, words: usize) -> String {
        format!(r#"{{{ACTION},"message":{}}}"#, self.text(words))
    }

    /// A JSON string of this many words.
    fn text(&mut self, words: usize) -> String {
        let words: Vec<_> =
            (0..words).filter_map(|_| self.words.choose(&mut self.rng).copied()).collect();
        json!(words.join(" ")).to_string()
    }
}

/// The subject and the argument, as every state has them.
const ACTION: &str = r#""order_id":"A-1","cents":2499"#;
const USAGE: &str = r#""usage":{"input_tokens":980,"output_tokens":24}"#;

fn systemone(state: &str, asked: &[(String, String)]) -> Texts {
    let questions = list(
        asked.iter().enumerate().map(|(n, (question, _))| format!(r#""{}":{question}"#, id(n))),
    );
    let answers =
        list(asked.iter().enumerate().map(|(n, (_, answer))| format!(r#""{}":{answer}"#, id(n))));
    Texts {
        policy: policy("typesafe", "jev-1.13.0", &asked[0].0),
        request: format!(r#"{{"model":"jev-1.13.0","state":{state},"questions":{{{questions}}}}}"#),
        response: format!(r#"{{"model":"jev-1.13.0","answers":{{{answers}}},{USAGE}}}"#),
    }
}

fn policy(provider: &str, model: &str, question: &str) -> String {
    let decision = json!({
        "allowed": ["eligible", "ineligible", "unclear"],
        "act_at": 0.92,
        "min_margin": 0.5,
        "pin": [{"provider": provider, "model": model}],
        "calibration": {"dataset": "labels", "accuracy_at_threshold": 0.97, "measured_at": "2026-12-20"},
        "operations": {"eligible": OPERATION},
    });
    let gate = json!({OPERATION: {"requires": [QUESTION], "subject_at": "/state/order_id", "at_most": {"cents": 50_000}}});
    format!(
        r#"{{"questions":{{"{QUESTION}":{question}}},"decisions":{{"{QUESTION}":{decision}}},"gate":{gate}}}"#
    )
}

fn id(index: usize) -> String {
    if index == 0 { QUESTION.to_owned() } else { format!("check_{index}") }
}

fn option(index: usize) -> String {
    let named = ["eligible", "ineligible", "unclear"].get(index);
    named.map_or_else(|| format!("reason_{index}"), |&name| name.to_owned())
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(",")
}
