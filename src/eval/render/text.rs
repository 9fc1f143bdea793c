//! An outline for a terminal.

use std::io::{self, Write};

use super::outline::{Block, Outline};
use crate::Printable;

/// One long cell does not push the rest of its column off the screen.
const WIDEST_COLUMN: usize = 60;

pub(super) fn write(outline: &Outline<'_>, out: &mut dyn Write) -> io::Result<()> {
    let status = outline.status.shouted();
    writeln!(out, "{} · {status}", Printable(&outline.title))?;
    blocks(&outline.summary, out)?;
    if !outline.checks.is_empty() {
        writeln!(out, "\n  Checks")?;
        columns(4, outline.checks().lines().into_iter().skip(1), out)?;
    }
    blocks(&outline.details, out)?;
    writeln!(out, "\n{status}: {}", outline.verdict)
}

fn blocks(blocks: &[Block], out: &mut dyn Write) -> io::Result<()> {
    for block in blocks {
        match block {
            Block::Facts(facts) => {
                writeln!(out)?;
                let rows = facts.iter().map(|(name, fact)| vec![(*name).into(), fact.clone()]);
                columns(2, rows, out)?;
            }
            Block::Table(table) if !table.rows.is_empty() => {
                writeln!(out, "\n  {}", Printable(&table.title))?;
                columns(4, table.lines().into_iter(), out)?;
            }
            Block::List { title, total: total @ 1.., entries } => {
                writeln!(out, "\n  {title} ({} of {total})", entries.len())?;
                for (name, lines) in entries {
                    writeln!(out, "    {}", Printable(name))?;
                    lines.iter().try_for_each(|line| writeln!(out, "      {}", Printable(line)))?;
                }
            }
            _ => {}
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
