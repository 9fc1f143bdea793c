//! A certificate vouches for just what was measured.

use std::thread;

use curbi_decisions::{Gate, Question};
use serde_json::{Value, json};

use crate::core::{Call, patched};
use crate::support::{Folder, answers, assert_has, lines, sound, with};

const WRITE: &str = "calibrate rows.jsonl --accuracy 0.95 --policy policy.json --write";

fn question() -> Value {
    json!({"type": "noul", "instructions": "Refund it?"})
}

fn pins(models: &[&str]) -> Value {
    models.iter().map(|model| json!({"provider": "compatible:ours", "model": model})).collect()
}

struct Shop(Folder);

impl Shop {
    fn pinning(models: &[&str]) -> Self {
        let decision = json!({
            "allowed": ["true", "false"], "act_at": 1, "min_margin": 0.1, "pin": pins(models),
            "operations": {"true": "pay"}, "require_calibration": false,
        });
        let gate = json!({"pay": {"requires": ["q"], "subject_at": "/state/order_id"}});
        let policy =
            json!({"questions": {"q": question()}, "decisions": {"q": decision}, "gate": gate});
        let folder = Folder::new();
        folder.write("policy.json", policy.to_string());
        Self(folder)
    }

    fn certified() -> Self {
        let shop = Self::pinning(&["digits"]);
        shop.write(&sound(), "");
        shop
    }

    /// Calibrates, and gives what was said on standard error.
    #[track_caller]
    fn write(&self, rows: &[Value], flags: &str) -> String {
        self.0.write("rows.jsonl", lines(rows)).run(&format!("{WRITE} {flags}"), 0).stderr
    }

    #[track_caller]
    fn refuses(&self, rows: &[Value], cause: &str) {
        let before = self.policy();
        assert_has(&self.0.write("rows.jsonl", lines(rows)).run(WRITE, 2).stderr, cause);
        assert_eq!(self.policy(), before);
    }

    fn policy(&self) -> Value {
        self.0.text("policy.json").parse().unwrap()
    }

    fn decision(&self) -> Value {
        self.policy()["decisions"]["q"].take()
    }

    fn change(&self, changes: &Value) {
        self.0.write("policy.json", patched(self.policy(), changes).to_string());
    }

    /// Why the gate would not load the policy with these changes to its decision.
    fn fault_with(&self, changes: &Value) -> Option<String> {
        let policy = patched(self.policy(), &json!({"decisions": {"q": changes}}));
        Gate::from_json(policy.to_string()).err().map(|error| error.to_string())
    }

    /// What the command says of an answer at `probability` that calls its model `echo`.
    #[track_caller]
    fn check(&self, model: &str, echo: Value, probability: f64, status: i32) -> String {
        let call = Call::to(model).yes_or_no("q", probability);
        let call = call.with_request(&json!({"questions": {"q": question()}}));
        let call = call.with_response(&[("model", echo)].into_iter().collect());
        self.0.write("request.json", call.request.to_string());
        self.0.write("response.json", call.response.to_string());
        let arguments = "check --policy policy.json --operation pay --subject A-1 \
                         --provider compatible:ours --request request.json --response response.json";
        self.0.run(arguments, status).stdout
    }
}

fn from(model: &str, rows: Vec<Value>) -> Vec<Value> {
    with(rows, &json!({"model": model}))
}

/// Certifies 0.99, and is always wrong at 0.95.
fn weak() -> Vec<Value> {
    [answers(100, 0.99, true), answers(100, 0.95, false)].concat()
}

/// Certifies every threshold from 0.93 to 0.99.
fn strong() -> Vec<Value> {
    [answers(100, 0.99, true), answers(100, 0.93, true), answers(100, 0.01, false)].concat()
}

#[test]
fn writing_turns_the_age_limit_on_and_leaves_nothing_for_lint() {
    let shop = Shop::certified();
    assert_eq!(shop.decision()["require_calibration"], true);
    shop.0.run("lint policy.json", 0);
    shop.check("digits", "digits".into(), 0.9, 0);
}

#[test]
fn the_gate_does_not_load_a_decision_that_changed() {
    let shop = Shop::certified();
    let lowered = json!({"act_at": 0.6, "calibration": {"act_at": 0.6}});
    for (changes, cause) in [
        (json!({"min_margin": 0}), "min_margin changed"),
        (json!({"min_margin": 0.2}), "min_margin changed"),
        (json!({"allowed": ["true"]}), "allowed changed"),
        (json!({"operations": {"false": "pay"}}), "operations changed"),
        (
            json!({"operations": {"false": "pay"}, "require_calibration": false}),
            "operations changed",
        ),
        (json!({"act_at": 0.89}), "act_at 0.89 is under the 0.9"),
        (lowered, "act_at 0.6 is under the 0.9"),
        (json!({"pin": pins(&["letters"])}), "letters at compatible:ours was never measured"),
        (json!({"pin": pins(&["digits", "letters"])}), "letters at compatible:ours was never"),
        (json!({"pin": [{"provider": "typesafe", "model": "digits"}]}), "was never measured"),
        (
            json!({"pin": [patched(pins(&["digits"])[0].take(), &json!({"echo": "digits-v2"}))]}),
            "with echo digits-v2 was never",
        ),
        (json!({"pin": null, "require_calibration": false}), "now any may answer"),
        (json!({"calibration": {"measured_at": "2999-01-01"}}), "measured_at is after"),
        (
            json!({"calibration": {"act_at": "0.9"}}),
            "calibration.act_at: is not as curbi calibrate",
        ),
        (json!({"calibration": {"act_at": null, "actAt": 0.9}}), "unknown member \"actAt\""),
        (json!({"calibration": {"certified": true}}), "calibration.certified: is not as"),
        (json!({"calibration": {"certified": null}}), "calibration.certified: is not as"),
        (json!({"calibration": {"certified": {"accuracy": 0}}}), "must lie between 0 and 1"),
        (json!({"calibration": {"certified": {"confidence": 1}}}), "must lie between 0 and 1"),
        (json!({"calibration": {"covers": null}}), "calibration.covers: is not as"),
        (json!({"calibration": {"models": null}}), "calibration.models: is not as"),
    ] {
        assert_has(&shop.fault_with(&changes).unwrap_or_default(), cause);
    }
    for harmless in [
        json!({"allowed": ["false", "true"]}),
        json!({"below": "deny", "max_calibration_age_days": 7}),
        json!({"calibration": {"owner": "finance", "model": "digits", "date": 1}}),
    ] {
        assert_eq!(shop.fault_with(&harmless), None);
    }
    for wording in [json!({"instructions": "Send a newsletter?"}), json!("varies")] {
        let policy = patched(shop.policy(), &json!({"questions": {"q": wording}}));
        assert_has(
            &Gate::from_json(policy.to_string()).unwrap_err().to_string(),
            "wording changed",
        );
    }
}

#[test]
fn a_void_certificate_is_written_anew() {
    let shop = Shop::certified();
    shop.change(&json!({"decisions": {"q": {"min_margin": 0, "calibration": {"act_at": "0.9", "models": 1}}}}));
    assert_eq!(shop.write(&sound(), ""), "policy.json: wrote act_at and calibration\n");
}

#[test]
fn a_higher_threshold_loads_but_claims_nothing_above_what_was_certified() {
    let shop = Shop::pinning(&["digits"]);
    shop.write(&strong(), "");
    shop.change(&json!({"decisions": {"q": {"act_at": 0.99}}}));
    shop.0.run("lint policy.json", 0);
    shop.change(&json!({"decisions": {"q": {"act_at": 1}}}));
    assert_has(
        &shop.0.run("lint policy.json", 1).stdout,
        "warning: decisions.q: act_at 1 is above",
    );
    shop.check("digits", "digits".into(), 0.99, 1);
}

#[test]
fn every_pin_has_its_own_result_and_the_highest_threshold_serves_all() {
    let shop = Shop::pinning(&["weak", "strong"]);
    shop.refuses(&weak(), "does not say whose answers it holds");
    let old = with(from("weak", weak()), &json!({"timestamp": "2026-03-01T00:00:00Z"}));
    assert_has(&shop.write(&old, ""), "strong at compatible:ours was never measured");
    assert!(shop.fault_with(&json!({})).is_some());

    shop.write(&from("strong", strong()), "");
    assert_eq!(shop.decision()["act_at"], 0.99);
    assert_eq!(shop.decision()["calibration"]["measured_at"], "2026-03-01T00:00:00Z");
    assert_eq!(
        shop.write(&from("weak", [weak(), answers(1, 0.99, true)].concat()), "").lines().count(),
        1
    );
    shop.check("weak", "weak".into(), 0.95, 1);
    shop.check("weak", "weak".into(), 0.99, 0);
    assert_has(
        &shop.write(&from("strong", sound()), ""),
        "above the thresholds certified for strong",
    );

    // A result for another target says nothing of this one.
    assert_has(
        &shop.write(&from("strong", strong()), "--confidence 0.96"),
        "weak at compatible:ours was never",
    );
}

#[test]
fn a_version_that_was_not_measured_is_held() {
    let shop = Shop::pinning(&["digits"]);
    shop.write(&with(sound(), &json!({"model": "digits", "model_version": "v1"})), "");
    assert_has(
        &shop.check("digits", "digits-v2".into(), 0.99, 1),
        "digits-v2 answered, and digits was calibrated",
    );
    shop.check("digits", "ours/Digits".into(), 0.99, 0);
    shop.check("digits", Value::Null, 0.99, 0);
    assert_has(&shop.check("digits", "letters".into(), 0.99, 1), "model_mismatch");

    shop.write(&from("digits-v2", strong()), "");
    shop.check("digits", "digits-v2".into(), 0.99, 0);
    shop.check("digits", "digits-v3".into(), 0.99, 1);
    assert_has(&shop.fault_with(&json!({"pin": pins(&["digits"])})).unwrap(), "was never measured");
}

#[test]
fn the_same_undated_data_keeps_its_date_in_any_order() {
    let shop = Shop::certified();
    let date = shop.decision()["calibration"]["measured_at"].to_string();
    shop.0.write("policy.json", shop.0.text("policy.json").replace(&date, "\"2026-03-01\""));
    let reversed: Vec<_> = sound().into_iter().rev().collect();
    assert_has(&shop.write(&reversed, "--confidence 0.9"), "days old");
    assert_eq!(shop.decision()["calibration"]["measured_at"], "2026-03-01");
    assert!(!shop.write(&strong(), "").contains("days old"));
}

#[test]
fn data_that_certified_one_wording_cannot_certify_another() {
    let shop = Shop::certified();
    shop.change(&json!({"questions": {"q": {"instructions": "Send a newsletter?"}}}));
    shop.refuses(&sound(), "is the data that certified another wording of q");
    shop.write(&strong(), "");
    shop.refuses(&sound(), "is the data that certified another wording of q");
    shop.change(&json!({"questions": {"q": question()}}));
    shop.write(&sound(), "");

    shop.refuses(
        &[json!({"probabilities": {"true": 1, "maybe": 0}, "expected": true})],
        "has the option \"maybe\"",
    );
    shop.change(&json!({"questions": null}));
    shop.refuses(&weak(), "paste the question from your request under questions.q");
}

#[test]
fn a_report_must_have_been_made_with_the_policys_wording() {
    let shop = Shop::pinning(&["digits"]);
    let report = |wording: &Value| {
        let result = |at: usize| {
            let yes = f64::from(at.is_multiple_of(2));
            let result = json!({"probabilities": {"yes": yes, "no": 1.0 - yes}});
            json!({"case_id": at, "input": "", "expected": if yes > 0.5 { "yes" } else { "no" }, "result": result})
        };
        let details = json!({"question_digest": Question::new(wording).unwrap().digest()});
        let report = json!({
            "report_version": "0.1", "created_at": "2027-01-02T09:30:00Z",
            "backend": {"provider": "systemone", "details": details},
            "contract": {"name": "q", "type": "noul", "labels": ["yes", "no"]},
            "results": (0..200).map(result).collect::<Value>(),
        });
        shop.0.write("report.json", report.to_string())
    };
    let arguments = "calibrate report.json --accuracy 0.95 --policy policy.json";
    report(&question()).run(arguments, 0);
    let other = json!({"type": "noul", "instructions": "Refund it now?"});
    assert_has(&report(&other).run(arguments, 2).stderr, "another wording than questions.q");
}

#[test]
fn what_release_0_1_wrote_holds_for_a_single_pin() {
    let shop = Shop::certified();
    shop.change(&json!({"decisions": {"q": {"calibration": {"covers": null, "models": null}}}}));
    assert_eq!(shop.fault_with(&json!({"min_margin": 0})), None);
    assert_has(&shop.fault_with(&json!({"act_at": 0.8})).unwrap(), "is under the 0.9");
    assert_has(
        &shop.fault_with(&json!({"pin": pins(&["digits", "letters"])})).unwrap(),
        "it pins several",
    );

    shop.change(&json!({"decisions": {"q": {"calibration": {"measured_at": "2026-03-01"}}}}));
    assert_has(&shop.write(&sound(), ""), "days old");
}

#[test]
fn writers_at_work_together_lose_nothing() {
    let ids = ["a", "b", "c", "d", "e", "f"];
    let each = |value: Value| ids.iter().map(|id| (*id, value.clone())).collect::<Value>();
    let decision = json!({"allowed": ["true", "false"], "act_at": 1});
    let folder = Folder::new();
    let policy = json!({"questions": each(question()), "decisions": each(decision)});
    folder.write("policy.json", policy.to_string()).write("rows.jsonl", lines(&sound()));
    thread::scope(|scope| {
        for id in ids {
            let folder = &folder;
            scope.spawn(move || folder.run(&format!("{WRITE} --question {id}"), 0));
        }
    });
    let written: Value = folder.text("policy.json").parse().unwrap();
    assert_eq!(ids.map(|id| written["decisions"][id]["act_at"].clone()), [0.9; 6]);
}

#[test]
fn a_model_of_the_hosts_own_is_calibrated_from_its_csv() {
    let shop = Shop::pinning(&["digits"]);
    let row = |at: usize| match at % 2 {
        0 => format!("{at},0.025,0.975,True\n"),
        _ => format!("{at},0.9,0.1,False\n"),
    };
    let csv = format!(",p_False,p_True,y\n{}", (0..200).map(row).collect::<String>());
    let arguments = WRITE.replace("rows.jsonl", "proba.csv --column expected=y");
    shop.0.write("proba.csv", csv).run(&arguments, 0);

    let gate = Gate::from_file(shop.0.path("policy.json")).unwrap();
    let is_permitted = |name: &str| {
        let action = curbi_decisions::SimpleAction::new("pay", "A-1");
        let now = time::OffsetDateTime::now_utc();
        let answer = json!({"q": {"true": 0.98, "false": 0.02}});
        gate.decide(action, &json!({}), now, |request| request.answer(name, &answer))
            .unwrap()
            .is_permitted()
    };
    assert_eq!(["digits", "digits-2"].map(is_permitted), [true, false]);
}
