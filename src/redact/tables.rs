//! Columns under a secret heading, in CSV, Markdown and the tables that programs print.

use std::ops::Range;

use super::edits::Edits;
use super::names::{Names, Secrecy};
use super::{line_length, looks, window};

/// Two spaces stand for any wider gap between aligned columns.
const DELIMITERS: [&str; 6] = ["|", "│", "\t", ",", ";", "  "];

/// If the line that holds `at` is a table's heading, hides the secret columns below it. Returns the
/// end of what it read, so that no line is read twice.
pub(super) fn hide_columns(text: &str, at: usize, names: &Names, edits: &mut Edits) -> usize {
    let start = memchr::memrchr2(b'\n', b'\r', &text.as_bytes()[..at]).map_or(0, |end| end + 1);
    let mut end = at + line_length(&text[at..]);
    // Most lines with a secret name are settings, and no column's name has one of their signs.
    if end == text.len()
        || memchr::memchr3(b'=', b':', b'/', &text.as_bytes()[start..end]).is_some()
    {
        return end;
    }
    let below = window(&text[end..], 256).lines().nth(1);
    let is_underlined = below.is_some_and(|line| line.contains("--") && is_rule(line));
    let Some((delimiter, columns)) = heading(&text[start..end], is_underlined, names) else {
        return end;
    };
    for line in text[end..].split_inclusive('\n') {
        let row = line.trim_end_matches(['\r', '\n']);
        if !is_rule(row) {
            let cells: Vec<_> = cells(row, delimiter).collect();
            if cells.len() < columns.len().min(2) {
                break;
            }
            // A delimiter inside a cell, or an empty aligned cell, shifts those after it.
            let surplus = cells.len().saturating_sub(columns.len());
            let missing = columns.len().saturating_sub(cells.len());
            for (column, secrecy) in columns.iter().enumerate() {
                for cell in
                    cells.iter().take(column + surplus + 1).skip(column.saturating_sub(missing))
                {
                    if secrecy.hides(&row[cell.clone()]) {
                        edits.hide(end + cell.start..end + cell.end);
                    }
                }
            }
        } else if row.is_empty() && !text[..end].ends_with(|c| c != '\n') {
            break;
        }
        end += line.len();
    }
    end
}

/// Whether the line that `after` ends is underlined, as a table's heading is.
pub(super) fn is_heading(after: &str) -> bool {
    let below = window(after, 256).lines().nth(1);
    below.is_some_and(|line| line.contains("--") && line.contains(['|', '+']) && is_rule(line))
}

fn is_rule(line: &str) -> bool {
    line.chars().all(|c| matches!(c, '-' | '=' | '+' | '|' | ':' | ' ' | '\u{2500}'..='\u{257f}'))
}

/// The delimiter of `line` and the secrecy of each cell, if all could be the names of columns.
fn heading(line: &str, is_underlined: bool, names: &Names) -> Option<(&'static str, Vec<Secrecy>)> {
    /// Every row is compared with every column.
    const LONGEST: usize = 1024;

    // A table of one column has no delimiter, and shows only by its rule.
    let delimiter = DELIMITERS.into_iter().find(|it| line.trim().contains(it));
    let delimiter = delimiter.or(is_underlined.then_some("|")).filter(|_| line.len() <= LONGEST)?;
    // A sentence's commas have spaces after them.
    if line.contains(", ") {
        return None;
    }
    let columns = cells(line, delimiter).map(|cell| {
        let name = line[cell].trim_matches(['"', '*', '`']);
        looks::label(name).then(|| names.secrecy(name))
    });
    Some((delimiter, columns.collect::<Option<_>>()?))
}

/// The spans of a row's cells, without the blanks around them.
fn cells(row: &str, delimiter: &str) -> impl Iterator<Item = Range<usize>> {
    let (mut start, mut is_quoted) = (0, false);
    let ends = row.char_indices().filter_map(move |(at, c)| {
        is_quoted ^= c == '"' && matches!(delimiter, "," | ";");
        (!is_quoted && row[at..].starts_with(delimiter)).then_some(at)
    });
    let cells = ends.chain([row.len()]).map(move |end| {
        let cell = &row[start.min(end)..end];
        let span = end - cell.trim_start().len()..end - cell.trim_start().len() + cell.trim().len();
        start = end + delimiter.len();
        span
    });
    cells.filter(move |cell| delimiter != "  " || !cell.is_empty())
}
