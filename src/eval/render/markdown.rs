//! An outline for a pull request or a job's summary, in GitHub's Markdown.

use std::io::{self, Write};

use itertools::Itertools;

use super::outline::{Block, Outline};
use crate::Printable;
use crate::text::shortened;

/// A comment holds 65,536 characters. The rest is room for the notes that say what was left out.
const MOST_BYTES: usize = 64_000;
const MOST_ROWS: usize = 100;
const LONGEST_TEXT: usize = 300;

pub(super) fn write(outline: &Outline<'_>, out: &mut dyn Write) -> io::Result<()> {
    let (title, status) = (literal(&outline.title), outline.status.shouted());
    let mut page = format!("## {title} · {status}\n\n**{status}**: {}.\n", outline.verdict);
    let checks = outline.checks();
    let lines = checks.lines();
    table(&mut page, "Checks", &lines[0], checks.worst_first.iter().map(|at| row(&lines[at + 1])));
    for block in outline.summary.iter().chain(&outline.details) {
        match block {
            Block::Facts(facts) => {
                let rows = facts.iter().map(|(name, fact)| row([name, &**fact]));
                table(&mut page, "", &["", ""], rows);
            }
            Block::Table(shown) => {
                let lines = shown.lines();
                table(&mut page, &shown.title, &lines[0], lines[1..].iter().map(row));
            }
            Block::List { title, total, entries } => {
                let rows = entries.iter().map(|(name, lines)| {
                    let lines = lines.iter().map(|line| cell(line)).format("<br>");
                    format!("| {} | {lines} |\n", cell(name))
                });
                let title = format!("{title} ({} of {total})", entries.len());
                table(&mut page, &title, &["", ""], rows);
            }
        }
    }
    out.write_all(page.as_bytes())
}

/// Adds as many of `rows` as there is room for.
fn table(
    page: &mut String,
    title: &str,
    header: &[impl AsRef<str>],
    rows: impl ExactSizeIterator<Item = String>,
) {
    let mut more = rows.len();
    if more > 0 && !title.is_empty() {
        page.extend(["\n### ", &literal(title), "\n"]);
    }
    let mut head = format!("\n{}|{}\n", row(header), "---|".repeat(header.len()));
    for row in rows.take(MOST_ROWS) {
        if page.len() + head.len() + row.len() > MOST_BYTES {
            break;
        }
        page.extend([std::mem::take(&mut head), row]);
        more -= 1;
    }
    page.extend((more > 0).then(|| format!("\n…and {more} more, in the JSON.\n")));
}

fn row(cells: impl IntoIterator<Item: AsRef<str>>) -> String {
    format!("| {} |\n", cells.into_iter().map(|text| cell(text.as_ref())).format(" | "))
}

fn cell(text: &str) -> String {
    literal(text).replace('|', "\\|")
}

/// `text` as itself. Escapes do not stop GitHub from linking an address or calling an `@name`, so
/// anything but plain words and numbers goes in a code span.
fn literal(text: &str) -> String {
    let text = Printable(shortened(text, LONGEST_TEXT)).to_string();
    let is_plain = |c: char| c.is_alphanumeric() || " .,%()+-·".contains(c);
    if text.chars().all(is_plain) && !text.to_lowercase().contains("www.") {
        return text;
    }
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, space) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
    format!("{fence}{space}{text}{space}{fence}")
}
