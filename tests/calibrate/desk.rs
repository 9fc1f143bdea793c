//! A gate with a log, and someone who labels its verdicts.

use std::fs;
use std::num::NonZero;
use std::ops::RangeInclusive;

use curbi_decisions::log::{DrawOptions, History, Label, Log};
use curbi_decisions::{Body, Exchange, Gate, Provider, SimpleAction};
use serde_json::{Value, json};
use time::{Duration, OffsetDateTime};

use crate::core::{NOW, patched};
use crate::support::{Folder, answers, lines, with};

/// The tests' clock, for the command.
pub const AT: &str = "--now 2027-01-02T09:30:00Z";

pub struct Desk {
    pub folder: Folder,
    pub log: Log,
    pub gate: Gate,
    /// When the next verdicts are judged, who is asked, and what it calls itself.
    pub now: OffsetDateTime,
    pub model: (&'static str, &'static str),
    entries: u64,
}

impl Desk {
    /// Certified for `accuracy` at 0.8 a day ago, for each of `models`.
    pub fn certified(models: &[&str], accuracy: f64) -> Self {
        let pin = |model| json!({"provider": "compatible:ours", "model": model});
        let policy = json!({
            "questions": {"q": {"type": "noul", "instructions": "Refund it?"}},
            "decisions": {"q": {
                "allowed": ["true", "false"], "act_at": 1, "operations": {"true": "pay"},
                "pin": models.iter().map(pin).collect::<Value>(),
            }},
            "gate": {"pay": {"requires": ["q"], "subject_at": "/state/order_id"}},
        });
        let folder = Folder::new();
        folder.write("policy.json", policy.to_string());
        for model in models {
            let rows =
                [answers(90, 0.99, true), answers(9, 0.8, true), answers(99, 0.1, false)].concat();
            folder.write(
                "rows.jsonl",
                lines(&with(rows, &json!({"model": model, "timestamp": "2027-01-01"}))),
            );
            folder.run(
                &format!("calibrate rows.jsonl --accuracy {accuracy} --policy policy.json --write"),
                0,
            );
        }
        let (log, gate) = (
            Log::open(folder.path("log.jsonl")).unwrap(),
            Gate::from_file(folder.path("policy.json")).unwrap(),
        );
        Self {
            folder,
            log,
            gate,
            now: NOW - Duration::hours(2),
            model: ("main", "main"),
            entries: 0,
        }
    }

    /// Another desk with the same files.
    pub fn copy(&self) -> Self {
        let folder = Folder::new();
        for file in fs::read_dir(self.folder.path("")).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), folder.path(file.file_name().to_str().unwrap())).unwrap();
        }
        Self {
            log: Log::open(folder.path("log.jsonl")).unwrap(),
            gate: self.gate.clone(),
            folder,
            ..*self
        }
    }

    pub fn policy(&self) -> Value {
        self.folder.text("policy.json").parse().unwrap()
    }

    pub fn change(&mut self, changes: &Value) {
        self.folder.write("policy.json", patched(self.policy(), changes).to_string());
    }

    pub fn reload(&mut self) {
        self.gate = Gate::from_file(self.folder.path("policy.json")).unwrap();
    }

    /// The bodies of a call about `subject`, whose answer gives `true` this probability.
    pub fn call(&self, subject: &str, probability: f64) -> [String; 2] {
        let question: Value = self.gate.question("q").unwrap().to_json().parse().unwrap();
        let request = json!({"model": self.model.0, "state": {"order_id": subject}, "questions": {"q": question}});
        let response =
            json!({"model": self.model.1, "answers": {"q": {"type": "noul", "noul": probability}}});
        [request, response].map(|body| body.to_string())
    }

    /// Logs a verdict for each probability, and gives their numbers.
    pub fn judge(&mut self, probabilities: impl IntoIterator<Item = f64>) -> RangeInclusive<u64> {
        let first = self.entries + 1;
        let subjects = (first..).map(|number| format!("A-{number}"));
        self.judge_about(subjects.zip(probabilities));
        first..=self.entries
    }

    pub fn judge_about(&mut self, cases: impl IntoIterator<Item = (String, f64)>) {
        let submit = |(subject, probability): (String, f64)| {
            let [request, response] = self.call(&subject, probability);
            let (request, response) = (Body::bytes(&request), Body::bytes(&response));
            let exchange =
                Exchange::new(Provider::new("compatible:ours"), request, response, self.now);
            self.log.authorize_async(
                &self.gate,
                SimpleAction::new("pay", subject),
                &[exchange],
                self.now,
            )
        };
        let pending: Vec<_> = cases.into_iter().map(submit).collect();
        self.entries += pending.len() as u64;
        for verdict in pending {
            drop(verdict.wait().unwrap());
        }
    }

    /// Counts verdicts that another writer has logged.
    pub fn skip(&mut self, entries: u64) {
        self.entries += entries;
    }

    /// Draws every verdict from `now` on, so that chance has no part in it.
    pub fn draw_all(&self) {
        let mut options = DrawOptions::new("q", NonZero::<usize>::MAX);
        options.since = Some(self.now);
        drop(self.log.draw(&options).unwrap());
    }

    pub fn label(&self, labels: impl IntoIterator<Item = (u64, bool)>) {
        let label = |(entry, label): (u64, bool)| Label::new(entry, "q", label.to_string());
        self.log.label(&labels.into_iter().map(label).collect::<Vec<_>>(), &[]).unwrap();
    }

    /// Logs, draws and labels `count` right answers at `probability`, and as many right refusals.
    pub fn work(&mut self, count: usize, probability: f64) {
        let yes = self.judge(vec![probability; count]);
        let no = self.judge(vec![0.1; count]);
        self.draw_all();
        self.label(yes.map(|entry| (entry, true)).chain(no.map(|entry| (entry, false))));
    }

    pub fn history(&self) -> History {
        History::read(self.folder.path("log.jsonl"), &[], |_| {}).unwrap()
    }
}
