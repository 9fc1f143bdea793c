//! A permit covers this subject, these arguments and this question.

use curbi_decisions::{
    Action, ActionError, Body, Exchange, Gate, HoldReason, Next, Provider, SimpleAction,
    UnusableCause, Verdict,
};
use proptest::prelude::*;
use serde::Serialize;
use serde_json::{Value, json};
use time::SignedDuration;

use crate::shop::{self, MODEL, exchange, sure};
use crate::support::{Call, NOW, patched, seeded};

const QUESTION: &str = r#"{"type":"choice","instructions":"Refund it?","criteria":{"yes":"Damaged","no":"Anything else","unclear":null}}"#;
const ANSWER: &str = r#"{"answers":{"q":{"type":"choice","choice":"yes","confidence":1,"probabilities":{"yes":1,"no":0,"unclear":0}}}}"#;
const OPENAI_QUESTION: &str = r#"{"name":"q","type":"choice","instructions":"Refund it?","choices":[{"value":"yes","description":"Damaged"},{"value":"no","description":"Anything else"},{"value":"unclear"}]}"#;
const OPENAI_ANSWER: &str = r#"{"answers":[{"name":"q","type":"choice","choice":"yes","confidence":1,"probabilities":[{"value":"yes","probability":1},{"value":"no","probability":0},{"value":"unclear","probability":0}]}]}"#;

/// A gate with one guard, which any model may answer.
fn gate(changes: &Value) -> Gate {
    let entry = patched(json!({"requires": ["q"], "subject_at": "/state/id"}), changes);
    let decision = json!({"allowed": ["yes"], "act_at": 0.9, "require_calibration": false, "operations": {"yes": "pay"}});
    Gate::from_json(format!(r#"{{"questions":{{"q":{QUESTION}}},"decisions":{{"q":{decision}}},"gate":{{"pay":{entry}}}}}"#)).unwrap()
}

fn pay(subject: &str, arguments: &str) -> SimpleAction {
    SimpleAction::new("pay", subject).with_arguments_json(arguments)
}

fn request(state: &str) -> String {
    format!(r#"{{"model":"m","state":{state},"questions":{{"q":{QUESTION}}}}}"#)
}

fn judge<A: Action>(gate: &Gate, action: A, provider: Provider, request: &str) -> Verdict<A> {
    let response = if provider == Provider::OPENAI { OPENAI_ANSWER } else { ANSWER };
    gate.authorize(
        action,
        &[Exchange::new(provider, Body::bytes(request), Body::bytes(response), NOW)],
        NOW,
    )
    .unwrap()
}

fn about(state: &str, action: SimpleAction) -> Verdict<SimpleAction> {
    judge(&gate(&json!({})), action, Provider::TYPESAFE, &request(state))
}

#[test]
fn the_value_at_subject_at_must_be_exactly_the_subject() {
    let is_about =
        |id, subject| about(&format!(r#"{{"id":{id}}}"#), pay(subject, "{}")).is_permitted();
    for (id, subject) in [
        (r#""A-1""#, "A-1"),
        (r#""\u0041-1""#, "A-1"),
        (r#""git clean -fdx""#, "git clean -fdx"),
        ("9007199254740993", "9007199254740993"),
        ("-7", "-7"),
        ("4.2e1", "42"),
    ] {
        assert!(is_about(id, subject), "{id}");
    }
    for (id, subject) in [
        (r#""A-1""#, "1"),
        (r#""K-7-2""#, "K-7"),
        (r#""git clean -fdx --dry-run""#, "git clean -fdx"),
        (r#""keep my wife's account 42""#, "42"),
        (r#""A-1 ""#, "A-1"),
        (r#""a-1""#, "A-1"),
        (r#"["A-1"]"#, "A-1"),
        ("9007199254740993", "9007199254740992"),
        ("42", "042"),
        ("0", "-0"),
        ("1.5", "1.5"),
        ("true", "true"),
        ("null", "null"),
    ] {
        assert!(!is_about(id, subject), "{id}");
    }
}

#[test]
fn state_is_the_member_that_the_providers_model_reads() {
    let (ours, other) = (json!({"id": "A-1", "cents": 5}), json!({"id": "B-2", "cents": 5}));
    let by_id = format!(r#""questions":{{"q":{QUESTION}}}"#);
    let requests = |read: &Value, decoy: &Value| {
        let text = json!(read.to_string());
        [
            (
                Provider::TYPESAFE,
                format!(r#"{{"model":"m","state":{read},"input":{decoy},{by_id}}}"#),
            ),
            (
                Provider::VERCEL,
                format!(r#"{{"model":"m","state":{text},"input":{decoy},{by_id}}}"#),
            ),
            (
                Provider::GOOGLE,
                format!(r#"{{"model":"m","input":{text},"state":{decoy},{by_id}}}"#),
            ),
            (
                Provider::CLOUDFLARE,
                format!(r#"{{"model":"m","state":{read},"input":{{"state":{decoy}}},{by_id}}}"#),
            ),
            (
                Provider::CLOUDFLARE,
                format!(r#"{{"model":"m","state":{decoy},"input":{{"state":{read},{by_id}}}}}"#),
            ),
            (
                Provider::OPENAI,
                format!(
                    r#"{{"model":"m","input":{text},"state":{decoy},"questions":[{OPENAI_QUESTION}]}}"#
                ),
            ),
        ]
    };
    for (read, decoy) in [(&ours, &other), (&other, &ours)] {
        for (provider, request) in requests(read, decoy) {
            let verdict =
                judge(&gate(&json!({})), pay("A-1", r#"{"cents":5}"#), provider, &request);
            assert_eq!(verdict.is_permitted(), *read == ours, "{request}: {verdict}");
        }
    }
}

#[test]
fn one_of_several_places_must_hold_the_subject_and_its_arguments() {
    let gate = gate(&json!({"subject_at": ["/state/a~1b~0c", "/state/orders/1/id"]}));
    let fits = |state: Value| {
        judge(&gate, pay("A-1", r#"{"cents":5}"#), Provider::TYPESAFE, &request(&state.to_string()))
            .is_permitted()
    };
    let order = json!({"id": "A-1", "cents": 5});
    assert!(fits(json!({"a/b~c": "A-1", "cents": 5})));
    assert!(fits(json!({"a/b~c": "A-1", "orders": [0, order]})));
    assert!(
        fits(json!({"orders": json!([0, order.to_string()]).to_string()})),
        "JSON inside strings"
    );
    assert!(!fits(json!({"orders": [order, {"id": "B-2", "cents": 5}]})));
    assert!(!fits(json!({"cents": 5, "orders": [0, {"id": "A-1"}]})), "the amount is elsewhere");
    assert!(
        !fits(json!({"orders": r#"[0, {"id": "B-2", "id": "A-1", "cents": 5}]"#})),
        "not strict JSON"
    );
}

#[test]
fn arguments_are_equal_by_value_and_their_digest_agrees() {
    let cases = [
        ("2500", "2.5e3", true),
        ("0.10", "1E-1", true),
        ("0", "-0.0", true),
        (r#"{"a":1,"b":[true,null]}"#, r#"{"b":[true,null],"a":1.0}"#, true),
        (r#""é\n""#, r#""\u00e9\u000a""#, true),
        ("500", "9000000", false),
        ("500", "-500", false),
        ("500", r#""500""#, false),
        ("9007199254740993", "9007199254740992", false),
        ("0.1", "0.10000000000000000001", false),
        ("[9007199254740993]", "[9007199254740992]", false),
        (r#"{"a":9007199254740993}"#, r#"{"a":9007199254740992}"#, false),
        ("1e400", "2e400", false),
        ("1e99999999999", "1e99999999998", false),
        ("[1,2]", "[2,1]", false),
        ("[1]", "[1,1]", false),
        (r#"{"a":1}"#, r#"{"a":1,"b":2}"#, false),
        (r#"{"a":1}"#, r#"{"b":1}"#, false),
        ("true", "1", false),
        ("null", "0", false),
    ];
    for (a, b, are_equal) in cases {
        let verdicts = [(a, b), (b, a)].map(|(asked, own)| {
            about(
                &format!(r#"{{"id":"A-1","x":{asked}}}"#),
                pay("A-1", &format!(r#"{{"x":{own}}}"#)),
            )
        });
        assert_eq!(verdicts.each_ref().map(Verdict::is_permitted), [are_equal; 2], "{a} and {b}");
        let [first, second] = verdicts.map(|verdict| verdict.ruling().arguments_digest());
        assert_eq!(first == second, are_equal, "{a} and {b}");
    }
    let digest = |arguments| {
        about(r#"{"id":"A-1","to":"A-1"}"#, pay("A-1", arguments)).ruling().arguments_digest()
    };
    assert!(about(r#"{"id":"A-1"}"#, pay("A-1", r#"{"x":null}"#)).is_permitted());
    assert_eq!([digest(r#"{"x":null}"#), digest(r#"{"id":"A-1"}"#)], [digest("{}"); 2]);
    assert_ne!(digest(r#"{"to":"A-1"}"#), digest("{}"));
    assert_ne!(digest(r#"{"id":"B-2"}"#), digest("{}"));
}

#[derive(Debug, Serialize)]
struct Payment {
    id: &'static str,
    amount: f64,
    #[serde(skip)]
    _connection: (),
}

impl Action for Payment {
    fn operation(&self) -> &'static str {
        "pay"
    }

    fn subject(&self) -> &str {
        self.id
    }
}

#[test]
fn a_types_arguments_are_the_fields_that_it_serializes() {
    let (gate, payment) =
        (gate(&json!({})), |amount| Payment { id: "A-1", amount, _connection: () });
    let asked = request(r#"{"id":"A-1","amount":5}"#);
    assert!(judge(&gate, payment(5.0), Provider::TYPESAFE, &asked).is_permitted());
    assert!(!judge(&gate, payment(5.01), Provider::TYPESAFE, &asked).is_permitted());
    for amount in [f64::NAN, f64::INFINITY] {
        assert!(matches!(
            gate.authorize(payment(amount), &[], NOW),
            Err(ActionError::Arguments(_))
        ));
    }
    for arguments in ["[5]", "5", r#"{"a":1,"a":2}"#, "{"] {
        assert!(matches!(
            gate.authorize(pay("A-1", arguments), &[], NOW),
            Err(ActionError::Arguments(_))
        ));
    }
    let exact = r#"{"b":[18446744073709551615,-3,0.5],"a":{"c":null,"d":9007199254740993}}"#;
    assert_eq!(serde_json::to_string(&pay("A-1", exact)).unwrap(), exact);
    assert!(serde_json::to_string(&pay("A-1", r#"{"a":0.10000000000000000001}"#)).is_err());
}

#[test]
fn a_hold_says_what_differed_and_prints_only_what_is_disclosed() {
    let gate = gate(&json!({"at_most": {"cents": 500, "age": 30}, "disclose": ["cents"]}));
    let told = |state: &str, arguments: &str| {
        let verdict = judge(&gate, pay("A-1", arguments), Provider::TYPESAFE, &request(state));
        let all = format!("{verdict:?} {}", serde_json::to_string(verdict.ruling()).unwrap());
        assert!(!all.contains("private") && !all.contains("31.5"), "{all}");
        verdict.to_string()
    };
    let cases = [
        (r#"{"id":"B-2"}"#, r#"{"cents":1,"age":1}"#),
        (r#"{"id":"a private word on A-1"}"#, r#"{"cents":1,"age":1}"#),
        (r#""a private word on A-1""#, r#"{"cents":1,"age":1}"#),
        (r#"{"id":"A-1","age":1}"#, r#"{"cents":1,"age":1}"#),
        (r#"{"id":"A-1","cents":5,"age":1}"#, r#"{"cents":9,"age":1}"#),
        (
            r#"{"id":"A-1","cents":5,"age":1,"to":"private a"}"#,
            r#"{"cents":5,"age":1,"to":"private b"}"#,
        ),
        (r#"{"id":"A-1","cents":501,"age":31.5}"#, r#"{"cents":501,"age":31.5}"#),
        (r#"{"id":"A-1","cents":-1,"age":1}"#, r#"{"cents":-1,"age":1}"#),
    ];
    insta::assert_snapshot!(cases.map(|(state, arguments)| told(state, arguments)).join("\n"));
}

#[test]
fn at_most_is_exact_and_an_argument_that_it_limits_must_be_a_number() {
    let gate = gate(&json!({"at_most": {"cents": 9_007_199_254_740_993_u64}}));
    let next = |cents: &str| {
        let asked = request(&format!(r#"{{"id":"A-1","cents":{cents}}}"#));
        judge(&gate, pay("A-1", &format!(r#"{{"cents":{cents}}}"#)), Provider::TYPESAFE, &asked)
            .ruling()
            .next()
    };
    for cents in ["0", "-0", "1e-400", "99", "9007199254740993", "9.007199254740993e15"] {
        assert_eq!(next(cents), Next::Proceed, "{cents}");
    }
    for cents in ["-1", "-1e-400", "9007199254740994", "9007199254740993.01", "1e16", "1e400"] {
        assert_eq!(next(cents), Next::AskPerson, "{cents}");
    }
    for arguments in ["{}", r#"{"cents":null}"#, r#"{"cents":"5"}"#, r#"{"Cents":5}"#] {
        let error = gate.authorize(pay("A-1", arguments), &[], NOW).unwrap_err();
        assert_eq!(error, ActionError::NotANumber { argument: "cents".into() });
    }
}

#[test]
fn an_entry_inherits_the_limits_that_it_does_not_set() {
    // `top` reaches `low` both through `mid`, which raises its limit on cents, and through `side`.
    let over = |top: &[&str], arguments: Value| {
        let entry =
            |id: &str, rest: Value| (id.to_owned(), patched(json!({"requires": [id]}), &rest));
        let entries: Value = [
            entry("top", json!({"includes": top})),
            entry("mid", json!({"includes": ["low"], "at_most": {"cents": 1000}, "disclose": []})),
            entry("side", json!({"includes": ["low"]})),
            entry("low", json!({"subject_at": "/state/id", "at_most": {"cents": 10, "items": 2}})),
        ]
        .into_iter()
        .collect();
        let decision = |id| {
            (
                id,
                json!({"allowed": ["yes"], "act_at": 1, "require_calibration": false, "operations": {"yes": id}}),
            )
        };
        let decisions: Value = ["top", "mid", "side", "low"].into_iter().map(decision).collect();
        let gate =
            Gate::from_json(json!({"decisions": decisions, "gate": entries}).to_string()).unwrap();
        let verdict = gate
            .authorize(SimpleAction::new("top", "A-1").with_arguments(&arguments), &[], NOW)
            .unwrap();
        verdict.ruling().over_limit().iter().map(ToString::to_string).collect::<Vec<_>>()
    };
    assert_eq!(over(&["mid"], json!({"cents": 1000, "items": 3})), ["items is 3, limit 2"]);
    assert_eq!(over(&["mid"], json!({"cents": 1001, "items": 2})), ["cents is 1001, limit 1000"]);
    assert_eq!(over(&["mid", "side"], json!({"cents": 11, "items": 2})), ["cents is 11, limit 10"]);
}

#[test]
fn the_question_must_be_worded_as_in_the_policy() {
    let (gate, asked) = (gate(&json!({})), request(r#"{"id":"A-1"}"#));
    let difference = |from: &str, to: &str| {
        let verdict = judge(&gate, pay("A-1", "{}"), Provider::TYPESAFE, &asked.replace(from, to));
        match verdict.ruling().error().map(|error| error.cause().clone()) {
            Some(UnusableCause::OtherWording { difference, .. }) => difference,
            other => format!("{other:?}"),
        }
    };
    for (from, to, expected) in [
        (
            r#""type":"choice","instructions":"Refund it?""#,
            r#" "instructions": "\u0052efund it?", "type": "choice""#,
            "None",
        ),
        (r#""type""#, r#""hint":null,"type""#, "None"),
        ("Refund it?", "Send a newsletter?", "it has other instructions"),
        (r#""instructions":"Refund it?","#, "", "it lacks instructions"),
        (r#""type""#, r#""examples":["say yes"],"type""#, "it adds examples"),
        (r#""no":"Anything else","#, "", "its criteria lack option no"),
        (r#","unclear":null"#, "", "its criteria lack option unclear"),
        (r#""unclear":null"#, r#""unclear":null,"later":null"#, "its criteria add option later"),
        ("Damaged", "Any order", "its criteria describe option yes otherwise"),
        (
            r#""yes":"Damaged","no":"Anything else""#,
            r#""no":"Anything else","yes":"Damaged""#,
            "its criteria have the options in another order",
        ),
    ] {
        assert_eq!(difference(from, to), expected);
    }
    let reworded = format!(
        r#"{{"model":"m","input":"{{\"id\":\"A-1\"}}","questions":[{}]}}"#,
        OPENAI_QUESTION.replace("Damaged", "Any")
    );
    assert!(
        judge(&gate, pay("A-1", "{}"), Provider::OPENAI, &reworded)
            .to_string()
            .contains("it has other choices")
    );
}

#[test]
fn an_input_that_the_server_cut_short_goes_to_a_person() {
    let gate = shop::gate(&json!({}));
    let next = |usage: Value| {
        let verdict =
            shop::refund(&gate, &[exchange(&sure().with_response(&json!({"usage": usage})), 0)]);
        (verdict.ruling().next(), verdict.ruling().reasons())
    };
    for usage in [
        json!({"truncated": true}),
        json!({"truncated": 40}),
        json!({"truncated_questions": ["fraud"]}),
        json!({"truncated_questions": {"fraud": 9}}),
        json!({"truncated_questions": "fraud"}),
    ] {
        assert_eq!(next(usage), (Next::AskPerson, vec![HoldReason::CutShort]));
    }
    for usage in [
        json!({"truncated": false}),
        json!({"truncated": 0, "truncated_questions": []}),
        json!({"truncated_questions": ["large_ok"]}),
        json!({"truncated_questions": {"large_ok": 9}}),
        json!(7),
    ] {
        assert_eq!(next(usage), (Next::Proceed, vec![]));
    }
    let wrapped = format!(
        r#"{{"success":true,"result":{}}}"#,
        ANSWER.replacen('{', r#"{"usage":{"truncated":true},"#, 1)
    );
    let asked = request(r#"{"id":"A-1"}"#);
    let exchange =
        Exchange::new(Provider::CLOUDFLARE, Body::bytes(&asked), Body::bytes(&wrapped), NOW);
    let verdict = self::gate(&json!({})).authorize(pay("A-1", "{}"), &[exchange], NOW).unwrap();
    assert_eq!(verdict.ruling().reasons(), [HoldReason::CutShort]);
}

#[test]
fn an_outage_hides_no_veto_and_is_no_refusal() {
    let failed = |call: Call| call.with_response(&json!({"answers": null, "error": "Bad gateway"}));
    let (fraud, eligible) = (
        |p| Call::to(MODEL).yes_or_no("fraud", p),
        || Call::to(MODEL).choice("eligible", &[("yes", 1.0), ("no", 0.0)]),
    );
    let cut = |call: Call| call.with_response(&json!({"usage": {"truncated": true}}));
    let gate = shop::gate(&json!({"decisions": {"fraud": {"below": "deny"}}}));
    let verdict = |calls: &[Call]| {
        shop::refund(&gate, &calls.iter().map(|call| exchange(call, 0)).collect::<Vec<_>>())
    };
    assert_eq!(
        verdict(&[failed(eligible()), fraud(0.99)]).to_string(),
        "fraud: true at 0.99, but refund needs false; in exchange 1 of 2, the vendor sent an error instead of answers (\"Bad gateway\"): refuse"
    );
    let unreadable = Call { request: json!("?"), response: json!("?") };
    for (calls, next) in [
        (vec![failed(eligible()), fraud(0.5)], Next::Refuse),
        (vec![cut(eligible()), fraud(0.5)], Next::Refuse),
        (vec![eligible(), failed(fraud(0.0)), fraud(0.99)], Next::Refuse),
        (vec![eligible(), failed(fraud(0.0)), fraud(0.5)], Next::AskAgain),
        (vec![eligible(), failed(fraud(0.0)), fraud(0.0)], Next::AskAgain),
        (vec![eligible(), unreadable, fraud(0.5)], Next::AskAgain),
        (vec![failed(eligible())], Next::AskAgain),
        (vec![cut(eligible()), failed(fraud(0.0))], Next::AskAgain),
        (vec![cut(eligible())], Next::AskPerson),
        (vec![eligible()], Next::Refuse),
    ] {
        let verdict = verdict(&calls);
        assert_eq!(verdict.ruling().next(), next, "{verdict}");
    }
}

#[test]
fn a_permit_says_until_when_its_oldest_answer_is_fresh() {
    let calls = [
        Call::to(MODEL).yes_or_no("fraud", 0.0),
        Call::to(MODEL).choice("eligible", &[("yes", 1.0), ("no", 0.0)]),
    ];
    let verdict =
        shop::refund(&shop::gate(&json!({})), &[exchange(&calls[0], 10), exchange(&calls[1], 100)]);
    let Verdict::Permitted(permit) = verdict else { panic!("{verdict}") };
    assert_eq!(permit.fresh_until(), NOW + SignedDuration::seconds(200));
}

#[test]
fn a_rulings_digests_follow_the_entries_and_the_wording() {
    let digests = |changes: Value| {
        let verdict = shop::refund(&shop::gate(&changes), &[]);
        let ruling = serde_json::to_value(verdict.ruling()).unwrap();
        (ruling["gate_digest"].clone(), ruling["question_digests"].clone())
    };
    let plain = digests(json!({}));
    assert_eq!(
        digests(
            json!({"gate": {"refund": {"once_per": "action"}, "refund.large": {"disclose": ["x"]}}})
        ),
        plain
    );
    let [entry, wording] = [
        json!({"gate": {"refund": {"disclose": ["x"]}}}),
        json!({"questions": {"fraud": {"instructions": "?"}}}),
    ]
    .map(digests);
    assert_eq!(
        [entry.0 == plain.0, entry.1 == plain.1, wording.0 == plain.0, wording.1 == plain.1],
        [false, true, true, false]
    );
}

#[test]
fn a_body_that_is_compressed_or_a_form_is_named_as_such() {
    let form = b"--b\r\nContent-Disposition: form-data; name=\"request\"\r\n\r\n{}\xff";
    for (body, name) in
        [(&b"\x28\xb5\x2f\xfd\x00\xff"[..], "compressed with zstd"), (form, "multipart form")]
    {
        let exchange =
            Exchange::new(Provider::TYPESAFE, Body::owned(body), Body::bytes(ANSWER), NOW);
        let verdict = gate(&json!({})).authorize(pay("A-1", "{}"), &[exchange], NOW).unwrap();
        assert!(
            verdict.to_string().contains(name)
                && verdict.ruling().error().unwrap().to_string().contains(name),
            "{verdict}"
        );
    }
}

fn any_value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        "[a-c\"é\n]{0,3}".prop_map(Value::from)
    ];
    leaf.prop_recursive(2, 8, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 1..3).prop_map(Value::from),
            prop::collection::btree_map("[a-c]", inner, 1..3).prop_map(Value::from_iter),
        ]
    })
}

/// Every value that differs from `value` in one thing: a leaf, a member's name, or one item fewer.
fn one_change(value: &Value) -> Vec<Value> {
    let mut all = match value {
        Value::Null => vec![json!("")],
        Value::Bool(flag) => vec![json!(!flag), json!(flag.to_string())],
        Value::Number(number) => {
            vec![json!(number.as_i64().unwrap() ^ 1), json!(number.to_string())]
        }
        Value::String(text) => vec![json!(format!("{text} ")), json!(format!("1{text}"))],
        Value::Array(items) => vec![json!(items[1..])],
        Value::Object(_) => vec![],
    };
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        all.extend(one_change(item).into_iter().map(|changed| {
            let mut copy = value.clone();
            copy[index] = changed;
            copy
        }));
    }
    for (key, member) in value.as_object().into_iter().flatten() {
        let renamed = (format!("{key}_"), member.clone());
        for (name, changed) in
            one_change(member).into_iter().map(|it| (key.clone(), it)).chain([renamed])
        {
            let mut copy = value.as_object().unwrap().clone();
            copy.remove(key);
            copy.insert(name, changed);
            all.push(copy.into());
        }
    }
    all
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn changing_any_one_thing_in_a_permitted_action_or_its_request_ends_the_permit(
        subject in "[A-C1é][A-C1 é\"-]{0,4}",
        arguments in prop::collection::btree_map("[x-z]", any_value(), 0..3).prop_map(Value::from_iter),
        instructions in any_value(),
        is_text: bool,
    ) {
        let question = json!({"type": "choice", "instructions": instructions, "criteria": {"no": "Other", "unclear": null, "yes": "Lost"}});
        let gate = shop::gate(&json!({
            "questions": {"eligible": question, "fraud": null, "large_ok": null},
            "decisions": {"fraud": null, "large_ok": null},
            "gate": {"refund": {"requires": ["eligible"]}, "refund.large": null},
        }));
        // Patching drops a null, so the request takes the question from the gate.
        let question: Value = gate.question("eligible").unwrap().to_json().parse().unwrap();
        let state = patched(json!({"order_id": subject}), &arguments);
        let action = json!({"operation": "refund", "subject": subject, "arguments": arguments});
        let request = json!({"model": MODEL, "state": state, "questions": {"eligible": question}});
        let is_permitted = |action: &Value, request: &Value| {
            let (Some(operation), Some(subject), Some(arguments)) = (action["operation"].as_str(), action["subject"].as_str(), action.get("arguments")) else { return false };
            let mut request = request.clone();
            if is_text {
                request["state"] = request["state"].to_string().into();
            }
            let response = Call::to(MODEL).choice("eligible", &[("yes", 1.0), ("no", 0.0)]).response;
            let request = request.to_string();
            let exchange = Exchange::new(Provider::TYPESAFE, Body::bytes(&request), Body::value(&response), NOW);
            let verdict = gate.authorize(SimpleAction::new(operation, subject).with_arguments(arguments), &[exchange], NOW);
            verdict.is_ok_and(|verdict| verdict.is_permitted())
        };

        prop_assert!(is_permitted(&action, &request));
        for changed in one_change(&action) {
            prop_assert!(!is_permitted(&changed, &request), "{changed}");
        }
        for changed in one_change(&request) {
            prop_assert!(!is_permitted(&action, &changed), "{changed}");
        }
    }
}

#[test]
fn a_hold_quotes_another_id_but_no_long_text() {
    for (length, is_quoted) in [(80, true), (81, false), (500, false)] {
        let other = "x".repeat(length);
        let told = about(&json!({"id": other}).to_string(), pay("A-1", "{}")).to_string();
        assert_eq!(told.contains("xxx"), is_quoted, "{told}");
    }
}

#[test]
fn a_ruling_names_its_action_with_the_arguments_that_are_disclosed() {
    let gate = gate(&json!({"disclose": ["to", "note"]}));
    let verdict = gate
        .authorize(pay("A-1", r#"{"to":[{"b":1.50,"1":2}],"note":null,"text":"a"}"#), &[], NOW)
        .unwrap();
    assert_eq!(verdict.ruling().operation(), "pay");
    assert_eq!(verdict.ruling().disclosed_arguments(), r#"{"to":[{"b":1.50,"1":2}]}"#);
}

#[test]
fn an_answer_is_fresh_from_a_minute_ahead_to_the_age_limit() {
    let gate = shop::gate(&json!({}));
    let is_fresh = |age| shop::refund(&gate, &[exchange(&sure(), age)]).is_permitted();
    assert_eq!([-61, -60, 300, 301].map(is_fresh), [false, true, true, false]);
}
