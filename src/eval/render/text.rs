//! An outline for a terminal.

use std::io::{self, Write};

use super::{Block, Outline};
use crate::Printable;
use crate::eval::checks::Check;

/// One long cell does not push the rest of its column off the screen.
const WIDEST_COLUMN: usize = 60;

pub(super) fn write(outline: &Outline<'_>, out: &mut dyn Write) -> io::Result<()> {
    let status = outline.status.shouted();
    writeln!(out, "{} · {status}", Printable(&outline.title))?;
    blocks(&outline.summary, out)?;
    if !outline.checks.is_empty() {
        writeln!(out, "\n  Checks")?;
        columns(4, outline.checks.iter().map(Check::row), out)?;
    }
    blocks(&outline.details, out)?;
    writeln!(out, "\n{status}: {}", outline.verdict)
}

fn blocks(blocks: &[Block], out: &mut dyn Write) -> io::Result<()> {
    for block in blocks.iter().filter(|block| !block.is_empty()) {
        writeln!(out)?;
        match block {
            Block::Facts(facts) => {
                columns(
                    2,
                    facts.iter().map(|(name, fact)| vec![(*name).into(), fact.clone()]),
                    out,
                )?;
            }
            Block::Table { title, header, rows } => {
                writeln!(out, "  {}", Printable(title))?;
                columns(4, std::iter::once(header).chain(rows).cloned(), out)?;
            }
            Block::List { title, total, entries } => {
                writeln!(out, "  {title} ({} of {total})", entries.len())?;
                for entry in entries {
                    writeln!(out, "    {}", Printable(&entry.name))?;
                    entry
                        .lines
                        .iter()
                        .try_for_each(|line| writeln!(out, "      {}", Printable(line)))?;
                }
            }
        }
    }
    Ok(())
}

fn columns(
    indent: usize,
    rows: impl Iterator<Item = Vec<String>>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let printable = |row: Vec<String>| row.iter().map(|cell| Printable(cell).to_string()).collect();
    let rows: Vec<Vec<String>> = rows.map(printable).collect();
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    for row in &rows {
        let cells = row.iter().zip(&widths);
        let padded = cells.map(|(cell, width)| format!("{cell:0$}", WIDEST_COLUMN.min(*width)));
        writeln!(out, "{:indent$}{}", "", itertools::join(padded, "  ").trim_end())?;
    }
    Ok(())
}
