//! Datasets as people save them.

use std::fs::File;

use serde_json::{Value, json};

use crate::support::{Folder, Run, each};

fn cases(name: &str, content: impl AsRef<[u8]>) -> Value {
    let folder = Folder::with(json!({}), &[]);
    folder.write(name, content);
    let report = folder.json(&format!("test c.json -d {name}"));
    ["/case_id", "/input", "/expected", "/metadata"].map(|p| each(&report["results"], p)).into()
}

#[test]
fn every_form_gives_the_same_cases() {
    let expected = json!([
        ["7", "case-2"],
        ["one, \"two\"; é", "x\u{2028}y"],
        ["a", null],
        [{"shop": "north"}, {"shop": "south"}],
    ]);
    let first =
        r#"{"id": 7, "input": "one, \"two\"; é", "expected": "a", "metadata": {"shop": "north"}}"#;
    let second = "{\"input\": \"x\u{2028}y\", \"metadata\": {\"shop\": \"south\"}}";
    let table = "id|input|expected|shop\n7|\"one, \"\"two\"\"; é\"|a|north\n|x\u{2028}y||south\n";
    let csv = table.replace('|', ",");
    let utf16: Vec<u8> =
        format!("\u{feff}{csv}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(cases("d.csv", utf16), expected);
    for (name, text) in [
        ("d.jsonl", format!("{first}\n{second}")),
        ("d.JSONL", format!("\u{feff}\r\n{first}\r\n \r\n{second}\r\n")),
        ("d.json", format!("\u{feff}[{first},\n{second}]")),
        ("d.csv", csv.clone()),
        ("d.csv", format!("\u{feff}{}", table.replace('|', ";").replace('\n', "\r\n"))),
        ("d.csv", csv.replace(",a,", ",\"a\" ,").replace(",,", ",\"\",")),
        ("d.csv", csv.replace("north", " north ").replace('\n', "\r")),
        ("d.tsv", table.replace('|', "\t")),
        ("d.csv", csv.replace("id,input,expected", "ID, Input ,EXPECTED").replace(",a,", ", A ,")),
        ("d.csv", format!("Refund cases,,,\n\n{}", csv.replace('\n', "\n,,,\n"))),
        ("d.csv", format!("sep=;\nCases, March\n{}", table.replace('|', ";"))),
        ("d.csv", csv.replace('\n', ",,\n")),
        ("d.csv", format!("Input\n{}", table.replace('|', ";"))),
        ("d.csv", format!(",{}", csv.replacen('\n', "\n0,", 2).replace(",,", ",NA,"))),
        ("d.txt", table.replace('|', "\t")),
        ("d.ndjson", format!("{first}\n{second}")),
    ] {
        assert_eq!(cases(name, &text), expected, "{text}");
    }
}

#[test]
fn a_bad_case_is_named_by_line_and_member() {
    let folder = Folder::with(json!({}), &[]);
    let good = "{\"input\": \"x\"}\n\n";
    for (row, fault) in [
        (
            r#"{"input": "x", "expected": "c"}"#,
            "d.jsonl: line 3: expected: \"c\" is not one of the labels (a, b)",
        ),
        (r#"{"input": 3}"#, "line 3: input: expected a string or an object"),
        (r#"{"input": "x", "label": "a"}"#, "unknown field `label`"),
        (r#"{"input": "x", "input": "y"}"#, "duplicate member \"input\", at character 16"),
        (r#"{"input": {"a": [{"k": 1, "k": 2}]}}"#, "line 3: duplicate member \"k\""),
        (r#"{"input": {"a": NaN}}"#, "line 3: not valid JSON"),
        (r#"{"input": "\ud800"}"#, "line 3: lone surrogate"),
        (r#"{"input": "x", "id": ""}"#, "id: must not be empty"),
        (r#"{"input": "x", "metadata": 1}"#, "metadata: expected an object"),
        (
            r#"{"input": "x", "id": "case-1"}"#,
            "line 3: duplicate id \"case-1\", first used on line 1",
        ),
        (r#"["x", "y"]"#, "line 3: expected a JSON object"),
        (
            &format!("{{\"input\": {}1{}}}", "{\"a\":".repeat(9999), "}".repeat(9999)),
            "nested deeper",
        ),
    ] {
        folder.write("d.jsonl", [good, row].concat());
        folder.refuses("test c.json -d d.jsonl", fault);
    }
    for (name, content, fault) in [
        ("d.jsonl", &b"\n"[..], "has no cases"),
        ("d.jsonl", b"\n{\"input\": \"caf\xe9\"}", "line 2: is not UTF-8"),
        ("d.json", b"[{\"input\": \"x\"},\n{}]", "line 2: missing field `input`"),
        ("d.json", b"{\"input\": \"x\"}", "name the file .jsonl"),
        ("d.csv", b"input\ncaf\xe9", "line 2: is not UTF-8"),
        ("d.csv", b"text,expected\nx,a", "no header row with a column \"input\""),
        ("d.csv", b"input,expected\r\"x\ny\",a\r\rz,c\r", "line 5: expected: \"c\""),
        ("d.csv", b"input,label\nx,a", "add --column expected=label"),
        ("d.xlsx", b"PK", "save a spreadsheet as CSV"),
        ("d.csv", b"input,Input\nx,y", "two columns are called"),
        ("d.csv", b"input,expected\r\n\r\nx, y,a\r\n", "line 3: cell 3 is under no column name"),
        ("d.csv", b"input,expected\nx,a\nTotal", "line 3: has 1 of the header's 2 cells"),
        ("d.csv", b"expected,input\na,\"x\nb,y\n", "line 2: a quote is opened and never closed"),
        (
            "d.csv",
            b"input,expected\n\"x,a\n\"y, z\",b\n",
            "line 2: a cell starts with a quote that",
        ),
        ("d.csv", b"expected,input\na,\"x\nb,\"y\"\n", "line 2: a cell starts with a quote that"),
        ("d.csv", b"expected,input\na,\"No\" he said", "line 2: a cell starts with a quote that"),
        ("d.jsonl", b"[{\"input\": \"x\"}]", "one array is named .json"),
        ("d.jsonl", b"{\n\"input\": \"x\"\n}", "write each object on one line"),
    ] {
        folder.write(name, content);
        folder.refuses(&format!("test c.json -d {name}"), fault);
    }
}

#[test]
fn a_header_cannot_multiply_the_cost_of_its_rows() {
    let (folder, rows) = (Folder::with(json!({}), &[]), "x,y\n".repeat(50_000));
    folder.write("d.csv", format!("input,{}\n{rows}", "n".repeat(150_000)));
    folder.refuses("test c.json -d d.csv", "is over 500 bytes");
    // In the square of their number, these would take minutes.
    folder.write("d.csv", format!("input,shop{}\n{rows}z", ",".repeat(200_000)));
    folder.refuses("test c.json -d d.csv", "line 50002: has 1 of the header's 2 cells");
}

#[test]
fn a_long_file_keeps_its_order_and_gives_its_first_fault() {
    let mut rows: Vec<_> =
        (0..3000).map(|n| json!({"id": n, "input": "x".repeat(n % 400)})).collect();
    rows[1500]["input"] = "long ".repeat(100_000).into();
    let folder = Folder::with(json!({}), &[]);
    folder.rows("cases.jsonl", rows.clone());
    let ids = each(&folder.json("test c.json")["results"], "/case_id");
    assert_eq!(ids, (0..3000).map(|n| n.to_string()).collect::<Value>());

    rows[1999..].fill(json!({}));
    folder.rows("cases.jsonl", rows);
    folder.refuses("test c.json", "line 2000: missing field");
}

#[test]
fn numbers_in_an_input_keep_their_spelling_and_members_their_order() {
    let folder = Folder::with(json!({}), &[]);
    folder.write("cases.jsonl", r#"{"input": {"z": 1.0, "a": 123456789012345678901234567890}}"#);
    let run = folder.run("test c.json -f json");
    assert!(
        run.stdout.contains(r#"{"z":1.0,"a":123456789012345678901234567890}"#),
        "{}",
        run.stdout
    );
}

#[test]
fn the_deepest_input_comes_back_from_its_report() {
    let input = |depth| format!("{}1{}", r#"{"a":"#.repeat(depth), "}".repeat(depth));
    let properties = json!({"properties": {"option_order": {"max_tv_distance": 1}}});
    let folder = Folder::with(properties, &[]);
    folder.write("cases.jsonl", format!(r#"{{"input": {}}}"#, input(129)));
    folder.refuses("test c.json", "nested deeper than 128");
    folder.write("cases.jsonl", format!(r#"{{"input": {}}}"#, input(128)));
    folder.run("test c.json --all -o report.json");
    assert!(folder.run("report report.json -f json").stdout.contains(&input(128)));
}

#[test]
fn a_dash_is_json_lines_on_standard_input() {
    let folder = Folder::with(json!({}), &["x", "y"]);
    let mut command = folder.command("test c.json -d - -f json".split(' '));
    let piped = command.stdin(File::open(folder.path("cases.jsonl")).unwrap()).output().unwrap();
    assert_eq!(
        Run::from(piped).json()["dataset"]["hash"],
        folder.json("test c.json")["dataset"]["hash"]
    );
}
