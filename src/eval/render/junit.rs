//! An outline as JUnit XML: a test for each check, and the text as the suite's output.

use std::fmt::Display;
use std::io::{self, Write};

use super::outline::Outline;
use super::text;
use crate::Printable;
use crate::eval::checks::{Check, Status};

pub(super) fn write(
    outline: &Outline<'_>,
    warnings_fail: bool,
    out: &mut dyn Write,
) -> io::Result<()> {
    let least_failing = if warnings_fail { Status::Warn } else { Status::Fail };
    let fails = |check: &Check| check.status >= least_failing;
    let (name, tests) = (escaped(&outline.title), outline.checks.len());
    let failures = outline.checks.iter().filter(|check| fails(check)).count();
    let totals = format!(r#"name="{name}" tests="{tests}" failures="{failures}" errors="0""#);
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, "<testsuites {totals}>\n  <testsuite {totals}>")?;
    for check in outline.checks {
        // A gate may be both a requirement and a warning, and a test's name must be its own.
        let (gate, level, message) = (escaped(&check.gate), check.level, escaped(&check.message));
        writeln!(out, r#"    <testcase classname="{name} {level}s" name="{gate}">"#)?;
        if fails(check) {
            let about = format!(r#"type="{level}" message="{message}""#);
            writeln!(out, "      <failure {about}>{message}</failure>")?;
        } else {
            writeln!(out, "      <system-out>{}: {message}</system-out>", check.status.shouted())?;
        }
        writeln!(out, "    </testcase>")?;
    }
    let mut whole = Vec::new();
    text::write(outline, &mut whole)?;
    let whole = itertools::join(String::from_utf8_lossy(&whole).lines().map(escaped), "\n");
    writeln!(out, "    <system-out>{whole}</system-out>\n  </testsuite>\n</testsuites>")
}

/// XML cannot hold control characters, U+FFFE or U+FFFF, even as references.
fn escaped(text: impl Display) -> String {
    let mut escaped = String::new();
    for c in Printable(text).to_string().chars() {
        match c {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' => escaped.push_str("&quot;"),
            '\u{fffe}' | '\u{ffff}' => escaped.extend(c.escape_unicode()),
            _ => escaped.push(c),
        }
    }
    escaped
}
