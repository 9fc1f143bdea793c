//! The rules of redaction: what must go, and what must stay.

use curbi_decisions::redact::{Error, MARKER, Redactor};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

fn redact(json: &str) -> String {
    Redactor::new().json(json).unwrap().into_owned()
}

/// In a case, `‹` and `›` stand around each secret. Returns the input and the expected output.
fn split(case: &str, marker: &str) -> (String, String) {
    let pieces = case.split(['‹', '›']).enumerate();
    let expected = pieces.map(|(at, piece)| if at % 2 == 1 { marker } else { piece });
    (case.replace(['‹', '›'], ""), expected.collect())
}

#[track_caller]
fn check_text(cases: &[&str]) {
    for (input, expected) in cases.iter().map(|case| split(case, MARKER)) {
        assert_eq!(Redactor::new().text(&input), expected);
        assert_eq!(redact(&json!([input]).to_string()), json!([expected]).to_string());
    }
}

#[track_caller]
fn check_json(cases: &[&str]) {
    for (input, expected) in cases.iter().map(|case| split(case, "\"[REDACTED]\"")) {
        assert_eq!(redact(&input), expected);
    }
}

#[test]
fn the_model_labelled_cases_pass() {
    #[derive(Deserialize)]
    struct Case {
        name: String,
        input: Box<RawValue>,
        must_contain: Vec<String>,
        must_not_contain: Vec<String>,
    }

    let lines = include_str!("redaction_cases/requests.jsonl").lines();
    let cases: Vec<Case> = lines.map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(cases.len(), 72);
    for Case { name, input, must_contain, must_not_contain } in cases {
        let output = redact(input.get());
        assert!(must_contain.iter().all(|text| output.contains(text)), "{name}: {output}");
        assert!(!must_not_contain.iter().any(|text| output.contains(text)), "{name}: {output}");
    }
}

#[test]
fn the_model_labelled_samples_lose_their_secrets_and_keep_the_rest() {
    let lines = include_str!("redaction_cases/samples.txt").lines();
    let samples: Vec<_> = lines.filter(|it| !it.is_empty() && !it.starts_with("## ")).collect();
    assert_eq!(samples.len(), 571);
    let redactor = Redactor::new();
    for sample in samples {
        let sample = sample.replace('⏎', "\n").replace('⇥', "\t").replace('␛', "\x1b");
        let input = sample.replace(['‹', '›', '⟦', '⟧'], "");
        let output = redactor.text(&input);
        let marked = |marks: [char; 2]| sample.split(marks).skip(1).step_by(2);
        let open: String = sample.split(['‹', '›']).step_by(2).collect();
        // Not only must each secret go, but each word of it.
        let words = marked(['‹', '›']).flat_map(|it| it.split(|c: char| !c.is_alphanumeric()));
        let mut words = words.filter(|word| word.len() > 2 && !open.contains(word));
        assert!(!words.any(|word| output.contains(word)), "{sample} became {output}");
        assert!(marked(['⟦', '⟧']).all(|it| output.contains(it)), "{sample} became {output}");
        assert_eq!(output == input, open == sample, "{sample} became {output}");
    }
}

#[test]
fn json_in_a_log_line_is_searched_as_json() {
    check_text(&[
        r#"INFO ran {"args": ["curl", "-u", "‹ana:plum›"]} in 3 ms"#,
        r#"tool said "user,pin\nana,‹4821›" and {"cut": "login(\"ana\", \"‹plum›\")""#,
    ]);
}

#[test]
fn no_mark_in_a_password_ends_it_early() {
    let forms = [
        "PASSWORD=…",
        "export DB_PASS=… && make",
        "login user=mara password=… result=denied",
        "password: …",
        "she wrote password: … in chat",
        "**Password:** …",
        "tool --password … --verbose",
        "mysql -p… shop",
        "curl -u mara:… example.org",
        "Server=east;Pwd=…;Uid=app",
        "/login?password=…&page=2",
        "postgres://app:…@east.example.org/shop",
        "<password>…</password>",
        "password = \"…\"",
        "f(password='…')",
        "user,password\nmara,…",
        "| password | … |",
        "my password is …",
    ];
    let redactor = Redactor::new();
    let mut leaks = Vec::new();
    for mark in ('!'..='~').filter(char::is_ascii_punctuation) {
        for password in
            [format!("{mark}plum7"), format!("plum7{mark}tide"), format!("plum{mark}{mark}7tide")]
        {
            let outputs =
                forms.map(|form| redactor.text(&form.replace('…', &password)).into_owned());
            leaks.extend(
                outputs.into_iter().filter(|it| it.contains("plum") || it.contains("tide")),
            );
        }
    }
    assert!(leaks.is_empty(), "{leaks:#?}");
}

#[test]
fn random_keys_are_hidden_without_a_name() {
    const BASE64: &[u8] = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ+/";

    let (redactor, mut rng) = (Redactor::new(), StdRng::seed_from_u64(1));
    for alphabet in [16, 36, 62, 64].map(|size| &BASE64[..size]) {
        let keys = (0..1000).map(|_| -> String {
            (0..32).map(|_| char::from(*alphabet.choose(&mut rng).unwrap())).collect()
        });
        let missed = keys.filter(|key| redactor.text(key).contains(&key[10..22])).count();
        assert!(missed <= 5, "{missed} in 1000, with {} characters", alphabet.len());
    }
}

#[test]
fn members_named_by_secrets_keep_names_of_their_own() {
    assert_eq!(
        redact(r#"{"4111111111111111":1,"5555555555554444":2}"#),
        r#"{"[REDACTED]":1,"[REDACTED] 2":2}"#
    );
}

#[test]
fn names_are_judged_by_their_words() {
    let secret = "SSNs userIBANs APIKeys api2key_token X-Amz-Security-Token Set-Cookie pass_word \
        Proxy-Authorization clientsecrets oldpasswords2 2faToken AWS_ACCESS_KEY_ID CVV2 \
        user[password] 密码password token密钥 contraseña_secret status_token tokenCounter";
    let open = "className classSN essn tokenizer secretary cookiecutter caliban passwordless key \
        api keys account_id number_of_cards apikeyboard privateKeyType secret_count TOKEN_STATUS \
        cookieExpiresAt photo_ken credentialing tokené";
    for (names, value) in [(secret, MARKER), (open, "x")] {
        for name in names.split_whitespace() {
            assert_eq!(redact(&json!({name: "x"}).to_string()), json!({name: value}).to_string());
        }
    }
}

#[test]
fn tokens_stay_only_as_a_number() {
    check_json(&[
        r#"{"tokens":-1.5e3,"tokens_used":7,"maxtokens":9,"token":‹123456›}"#,
        r#"{"tokens":‹"123456"›,"access_tokens":‹[1,2]›,"password_tokens":‹4›}"#,
        r#"{"tokens":‹4111111111111111›}"#,
        r#"[{"name":"max_tokens","value":5},["max_tokens",5],["tokens",‹"t"›]]"#,
    ]);
    check_text(&[
        "used total_tokens: 1,200 (max_tokens=512).",
        "input_tokens: 812 of 900",
        r#"got {"max_tokens":512} back"#,
        "tokens=‹12ab› token=‹12›",
    ]);
}

#[test]
fn pairs_hide_their_value_wherever_it_stands() {
    check_json(&[
        r#"{"VALUE":‹{"a":"token=1"}›,"other":1,"NAME":"cookie","value":‹7›}"#,
        r#"{"name":"cvv","key":"colour","value":‹4111111111111111›}"#,
        r#"{"name":"cvv","inner":{"value":1},"valued":2}"#,
        r#"{"name":["cvv"],"value":1,"key":7}"#,
        r#"[["cvv",‹[1]›],["cvv",‹1›,2],[1,"cvv"],["cvv"],[]]"#,
        r#"{"fields":["password","email"]}"#,
    ]);
}

#[test]
fn order_spelling_and_repeated_members_survive() {
    check_json(&[
        r#"{"z":1.10,"2":1E400,"a":-0,"1":12345678901234567890123,"z":true}"#,
        r#"{"token":‹"a"›,"token":‹"b"›,"b":{}}"#,
    ]);
    assert_eq!(
        redact(" {\r\n\t\"p\\u0061ssword\" : [ 1 ] , \"caf\\u00e9\" : \"a\\/b \\n\" } "),
        r#"{"password":"[REDACTED]","café":"a/b \n"}"#
    );
    assert_eq!(redact(r#""token\u003dabc1 cut \ud83d""#), "\"token=[REDACTED] cut \u{fffd}\"");
}

#[test]
fn json_in_a_string_keeps_its_layout() {
    check_text(&[
        " {\n  \"cvv\": \"‹737›\",\n  \"city\": \"K\\u00f6ln\", \"n\": 1.0\n}\n",
        r#"[["Cookie", "‹a b›"], {"value": "‹c›", "name": "ssn"}]"#,
        r#""{\"apiKey\":\"‹a›\"}""#,
    ]);
}

#[test]
fn json_too_deep_to_search_is_refused_or_hidden() {
    let nested = |depth| format!("{}1{}", "[".repeat(depth), "]".repeat(depth));
    assert_eq!(redact(&nested(128)), nested(128));
    assert!(matches!(Redactor::new().json(&nested(129)), Err(Error::TooDeep)));
    assert_eq!(Redactor::new().text(&nested(100_000)), MARKER);

    let mut json = json!({"city": "Lyon", "cvv": "hidden"}).to_string();
    for strings in 1..=12 {
        json = json!([json]).to_string();
        let output = redact(&json);
        assert!(!output.contains("hidden"));
        assert_eq!(output.contains("Lyon"), strings <= 8);
    }
}

#[test]
fn assignments_lose_only_their_value() {
    check_text(&[
        "a?token=‹x›&b=1;cvv=‹2,c› ssn=‹3›\nd",
        "set password='‹a \\' b›' then secret=\"‹c\nd›\" end",
        "password=‹\"never closed›\nnext line",
        "x\r\nCookie:‹a=1; b=2›\r\npassphrase: ‹two words›\nToken: ‹\"a\" b›\ntoken: \"‹c›\"",
        "so password = ‹x1› and secret => '‹y z›' and token := ‹w1› and then password:‹v1› end",
        "my API key: ‹k-1› and account number: ‹00123› but password reset: done",
        "user[password]=‹x1› env[\"API_KEY\"] = \"‹y›\"",
        "cookie=‹password=\"a b\" end›",
        "private_key=‹-----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----› end",
        "so card_number=‹4111 1111 1111 1111› end",
        "API_KEY= ‹k-1› secret= ‹YW1=› and password\u{a0}:\u{a0}‹x1› end",
        "token= page=2 password=\"\" token=&page=2 secret:",
        "Token::new in src/token.rs:42, arn:aws:secret:db at https://token.example.com:8443/a",
        "token_type: refresh, password_changed_at=today",
    ]);
}

#[test]
fn a_value_below_its_name_is_hidden_to_the_end_of_its_block() {
    check_text(&[
        "db:\n  password:‹\n    hunter2›\n  host: east",
        "private_key: ‹|-\r\n  AAAA\r\n\r\n  BBBB›\r\n\r\nhost: east",
        "credentials:‹\n  user: ana\n  token:\n    t-1›\napi_keys:‹\n- a\n- b›\nhosts:\n- east",
        "password:\nhost: east\ntoken: ‹t-1\n  was refused›",
        "got {\"password\":\n  \"‹hunter2›\"} back",
    ]);
}

#[test]
fn headers_within_a_line_lose_their_credentials() {
    check_text(&[
        "curl -H 'Authorization: ‹Basic dXNlcg==›' -H \"Cookie: ‹a=1; b=2›\" https://example.com",
        "> Authorization: ‹Basic dXNlcg== was sent›",
        "headers {Accept=*/*, Authorization=‹Basic dXNlcg==›, Host=shop}",
    ]);
}

#[test]
fn fragments_of_json_and_code_are_searched() {
    check_text(&[
        r#"failed: {"user":"ana","password":"‹a, b›","cvv":‹737›,} at noon"#,
        r#"failed: {\"user\":\"ana\",\"password\":\"‹a \\\" b›\"} at noon"#,
        r#"got {"credentials": ‹{"a": "}", "b": ["c"]}›, "id": 7,} back"#,
        r#"{"id": 7, "api_keys": ‹["a", "b›"#,
        "{'user': 'ana', 'api_key': '‹a›'}",
        "{\"token\":\"‹a›\"}\n{\"token\":\"‹b›\"}",
    ]);
}

#[test]
fn a_secret_further_on_masks_none_before_it() {
    check_text(&[
        "the password for token=‹plum› &a=1 is ‹hunter22›",
        "name=TOKEN secret=‹plum› value=‹tide›",
        "token=‹f(a) <Password>›‹\n  plum\n›</Password>",
    ]);
}

#[test]
fn a_secret_is_found_at_every_offset() {
    let secrets = ["987-65-4320", "no9386011117947", "Zk3Qm4xT9vLp2RbW", "4222222222222"];
    for (before, after) in (0..40).flat_map(|before| [0, 1, 20].map(|after| (before, after))) {
        let (before, after) = (";".repeat(before), ";".repeat(after));
        for secret in secrets {
            check_text(&[&format!("{before}‹{secret}›{after}")]);
        }
        check_text(&[&format!("{before}pin%3D‹4821›")]);
    }
}

#[test]
fn urls_lose_their_password() {
    check_text(&[
        "https://x-access-token:‹abc›@example.com/a@b and redis://:‹p›@east:6379",
        "db://ana@example.com:‹p@ss:w›@east/db, db://ana:‹a/b#c›@east, db://ana:‹1234›@east",
        "https://example.com:8443/@ana http://[::1]:80/a@b ssh://git@example.com:22 a://b:c d@e",
    ]);
}

#[test]
fn tokens_and_keys_are_known_by_their_shape() {
    check_text(&[
        "(BEARER ‹abcdefg1›), bearer  \"‹1|abcdefgh›\" and Bearer ‹a.b/c+1234==›.",
        "Bearer ‹abcdefg1›&a=1 Bearer ‹abcdef1›, bearer certificates, pallbearer 12345678",
        "is ‹eyJhIjoxfQ.e30.c2ln›. And a%3D‹eyJh.eyJi.c-_›, id_‹eyJh.e30.› unsigned",
        "surveyJson.data.items and eyJhIjoxfQ.e30",
        "a ‹-----BEGIN RSA PRIVATE KEY-----\nDEK-Info: A\n-----END RSA PRIVATE KEY-----› b \
         -----BEGIN PUBLIC KEY-----\nB\n-----END PUBLIC KEY----- c \
         ‹-----BEGIN PGP PRIVATE KEY BLOCK-----\nC, cut short›",
    ]);
}

#[test]
fn numbers_are_found_among_other_digits() {
    check_text(&[
        "‹4222222222222›, ‹2223 0031 2200 3222›, ‹3782 822463 10005›, ‹6205500000000000004›",
        "7 ‹4111-1111 1111-1111› 123, x_‹4111111111111111›_y, 卡号‹4111111111111111›是",
        "‹4111111111111111›,‹5555555555554444›",
        "41111111111111111111, é4111111111111111, 4111111111111111x, ‹4111  1111 1111 1111›",
        "2111111111111115 and p=0.4111111111111111",
        "40000000-0000-4000-8000-000000000002 ‹4111111111111111› aaaaaaaa-aaaa-aaaa-4111-111111111111",
        "TO ‹NO93 8601 1117 947› EUR, ‹MT84MALT011000012345MTLCAST001S›.",
        "‹de89370400440532013000› XDE89370400440532013000 DE89370400440532013000x",
        "(‹987-65-4320›) 1987-65-4320, 987-65-43201, 987 65 4320",
    ]);
    check_text(&[
        "carte ‹4111\u{a0}1111\u{a0}1111\u{a0}1111›, ‹4111\u{2013}1111\u{2013}1111\u{2013}1111›",
        "‹NO93\u{202f}8601\u{202f}1117\u{202f}947› and ‹987\u{2011}65\u{2011}4320›",
    ]);
    check_json(&[
        "[‹6205500000000000004›,‹-4111111111111111›,‹4111111111111111.0›,‹4.111111111111111e15›]",
        "[0.4111111111111111,4111111111111111.5,41111111111111110,4e400]",
    ]);
}

#[test]
fn added_names_extend_the_built_in_ones() {
    let redactor = Redactor::new().with_secret_names(["PIN", "blood_type", "--"]);
    let input = r#"{"cardPins":1,"bloodType":2,"pin_count":3,"shipping":4,"cvv":5,"":"pin=6"}"#;
    assert_eq!(
        redactor.json(input).unwrap().replace(MARKER, "*"),
        r#"{"cardPins":"*","bloodType":"*","pin_count":3,"shipping":4,"cvv":"*","":"pin=*"}"#
    );
}

#[test]
fn an_error_never_quotes_the_input() {
    for input in ["", "hunter2", r#"{"password":hunter2}"#, r#""hunter2" x"#, "\"hunter2\n\""] {
        let error = Redactor::new().json(input).unwrap_err();
        assert!(!format!("{error} {error:?}").contains("hunter2"));
    }
}

/// Text made of the pieces that the rules react to.
fn awkward_text() -> impl Strategy<Value = String> {
    const PIECES: &str = "token|tokens|Cookie|=|:|: | |\n|\"|'|\\|\\\"|{|}|[|]|,|&|://|@|/|é|密|4111 |\
        1111|-|\u{a0}|\u{2013}|\n  |>|0.|DE89|Bearer |Basic |eyJ|.|a|-----BEGIN PRIVATE KEY-----";
    let piece = prop::sample::select(PIECES.split('|').collect::<Vec<_>>());
    prop::collection::vec(piece, 0..24).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4000,
        rng_seed: RngSeed::Fixed(9),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_gives_json_and_masks_no_secret_after_it(text in awkward_text()) {
        let text = format!("{text} 378282246310005 a://b:hunter2@c Bearer hunter22");
        let output = redact(&json!({"a": [text]}).to_string());
        let expected = json!({"a": [Redactor::new().text(&text)]});
        prop_assert_eq!(serde_json::from_str::<Value>(&output).unwrap(), expected);
        prop_assert!(!output.contains("hunter2") && !output.contains("378282"), "{}", output);
    }

    #[test]
    fn text_changes_only_by_markers(text in awkward_text()) {
        let output = Redactor::new().text(&text);
        let mut rest = text.as_str();
        for kept in output.split(MARKER) {
            let at = rest.find(kept);
            prop_assert!(at.is_some(), "{} became {}", text, output);
            rest = &rest[at.unwrap() + kept.len()..];
        }
    }
}
