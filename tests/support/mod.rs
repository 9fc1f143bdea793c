//! What the core's and the gate's tests share.

#![allow(dead_code, reason = "each test binary uses a part")]

use std::path::PathBuf;

use curbi_decisions::{Body, Malformed, Provider, Record, normalize_systemone};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use time::OffsetDateTime;
use time::macros::datetime;

pub const NOW: OffsetDateTime = datetime!(2027-01-02 09:30 UTC);

/// The same cases on every run, unless `PROPTEST_RNG_SEED` asks for others.
pub fn seeded(cases: u32) -> Config {
    let default = Config::default();
    let rng_seed = match default.rng_seed {
        RngSeed::Random => RngSeed::Fixed(2027),
        chosen @ RngSeed::Fixed(_) => chosen,
    };
    Config { cases, rng_seed, failure_persistence: None, ..default }
}

/// A file of data that the project may use but not hold.
pub fn reference_file(name: &str) -> Vec<u8> {
    let folder =
        std::env::var_os("CURBI_REFERENCE_DATA").expect("CURBI_REFERENCE_DATA names the folder");
    let path = PathBuf::from(folder).join(name);
    std::fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// `base` with the members of `changes`, of which null ones are removed.
pub fn patched(mut base: Value, changes: &Value) -> Value {
    let Some(changes) = changes.as_object().filter(|_| base.is_object()) else {
        return changes.clone();
    };
    let members = base.as_object_mut().unwrap();
    for (key, change) in changes {
        let old = members.remove(key).unwrap_or_default();
        if !change.is_null() {
            members.insert(key.clone(), patched(old, change));
        }
    }
    base
}

/// A request and a response in the `systemone` shape.
#[derive(Debug, Clone)]
pub struct Call {
    pub request: Value,
    pub response: Value,
}

impl Call {
    /// `model` is asked about order A-1, and answers no question yet.
    pub fn to(model: &str) -> Self {
        Self {
            request: json!({"model": model, "state": {"order_id": "A-1"}, "questions": {}}),
            response: json!({"model": model, "answers": {}}),
        }
    }

    /// Adds a choice, in which the first of the most probable options is chosen.
    pub fn choice(mut self, question: &str, probabilities: &[(&str, f64)]) -> Self {
        let criteria: Value =
            probabilities.iter().map(|&(option, _)| (option, Value::Null)).collect();
        let (choice, _) = probabilities.iter().rev().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
        let probabilities: Value = probabilities.iter().copied().collect();
        self.request["questions"][question] = json!({"type": "choice", "criteria": criteria});
        self.response["answers"][question] = json!({"type": "choice", "choice": choice, "confidence": 0.5, "probabilities": probabilities});
        self
    }

    pub fn yes_or_no(mut self, question: &str, yes: f64) -> Self {
        self.request["questions"][question] = json!({"type": "noul"});
        self.response["answers"][question] = json!({"type": "noul", "noul": yes});
        self
    }

    pub fn with_request(self, changes: &Value) -> Self {
        Self { request: patched(self.request, changes), ..self }
    }

    pub fn with_response(self, changes: &Value) -> Self {
        Self { response: patched(self.response, changes), ..self }
    }

    pub fn records(&self) -> Vec<Record> {
        normalize_systemone(
            Provider::TYPESAFE,
            Body::value(&self.request),
            Body::value(&self.response),
            None,
        )
        .unwrap()
    }
}

/// Normalizes a response to one yes-or-no question, `q`.
pub fn answer(response: Body<'_>) -> Result<Vec<Record>, Malformed> {
    let request = Body::bytes(r#"{"model":"m","questions":{"q":{"type":"noul"}}}"#);
    normalize_systemone(Provider::TYPESAFE, request, response, None)
}
