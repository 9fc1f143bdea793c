//! An outline for a pull request or a job's summary, in GitHub's Markdown.

use std::cmp::Reverse;
use std::io::{self, Write};

use itertools::Itertools;

use super::{Block, Outline};
use crate::Printable;
use crate::eval::checks::Check;

/// A comment holds 65,536 characters.
const MOST_ROWS: usize = 100;

pub(super) fn write(outline: &Outline<'_>, out: &mut dyn Write) -> io::Result<()> {
    let status = outline.status.shouted();
    writeln!(out, "## {} · {status}", literal(&outline.title))?;
    writeln!(out, "\n**{status}**: {}.", outline.verdict)?;
    if !outline.checks.is_empty() {
        let worst_first = outline.checks.iter().sorted_by_key(|check| Reverse(check.status));
        writeln!(out, "\n### Checks")?;
        table(&["status", "gate", "result"], worst_first.map(Check::row), out)?;
    }
    for block in outline.summary.iter().chain(&outline.details).filter(|block| !block.is_empty()) {
        match block {
            Block::Facts(facts) => {
                let rows = facts.iter().map(|(name, fact)| vec![(*name).into(), fact.clone()]);
                table(&["", ""], rows, out)?;
            }
            Block::Table { title, header, rows } => {
                writeln!(out, "\n### {}", literal(title))?;
                table(header, rows.iter().cloned(), out)?;
            }
            Block::List { title, total, entries } => {
                writeln!(out, "\n### {title} ({} of {total})\n\n| | |\n|---|---|", entries.len())?;
                for entry in entries {
                    let lines = entry.lines.iter().map(|line| cell(line)).format("<br>");
                    writeln!(out, "| {} | {lines} |", cell(&entry.name))?;
                }
            }
        }
    }
    Ok(())
}

fn table(
    header: &[impl AsRef<str>],
    rows: impl ExactSizeIterator<Item = Vec<String>>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let more = rows.len().saturating_sub(MOST_ROWS);
    writeln!(out, "\n| {} |", header.iter().map(|name| cell(name.as_ref())).format(" | "))?;
    writeln!(out, "|{}", "---|".repeat(header.len()))?;
    for row in rows.take(MOST_ROWS) {
        writeln!(out, "| {} |", row.iter().map(|text| cell(text)).format(" | "))?;
    }
    if more > 0 { writeln!(out, "\n…and {more} more, in the JSON.") } else { Ok(()) }
}

fn cell(text: &str) -> String {
    literal(text).replace('|', "\\|")
}

/// `text` as itself. Escapes do not stop GitHub from linking an address or calling an `@name`, so
/// anything but plain words and numbers goes in a code span.
fn literal(text: &str) -> String {
    let text = Printable(text).to_string();
    let is_plain = |c: char| c.is_alphanumeric() || " .,%()+-·".contains(c);
    if text.chars().all(is_plain) && !text.to_lowercase().contains("www.") {
        return text;
    }
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, space) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
    format!("{fence}{space}{text}{space}{fence}")
}
