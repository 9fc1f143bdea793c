//! Which labels are taken for which.

use std::cmp::Reverse;

use itertools::Itertools;

use super::Judged;
use crate::data::wording::number;
use crate::eval::metrics::classification::Confusion;
use crate::html::table::{Cell, Table};
use crate::text::shortened;

/// A larger matrix does not fit the page, and is mostly empty.
const MOST_LABELS: usize = 14;
/// Headings with more characters than this, all together, are turned on their side.
const MOST_UPRIGHT: usize = 80;
const LABEL_SHOWN: usize = 40;

/// A matrix of the labels that occur or, if they are many, a list of the commonest mistakes.
pub(super) fn confusion<'a>(answers: impl Iterator<Item = Judged<'a>>, labels: &[&str]) -> Table {
    let (mut pairs, mut support) = (Confusion::default(), vec![0; labels.len()]);
    for (label, answer) in answers.filter_map(|judged| Some((judged.label?, judged.answer))) {
        *pairs.entry((label, answer.selected())).or_default() += 1;
        support[label] += 1;
    }
    let share = |label: usize, count: usize| count as f64 / f64::from(support[label]);
    let seen = pairs.keys().flat_map(|&pair| <[usize; 2]>::from(pair));
    let seen: Vec<_> = seen.sorted_unstable().dedup().collect();

    if seen.len() > MOST_LABELS {
        let mistakes = pairs.iter().filter(|((label, answer), _)| label != answer);
        return Table::new(
            "Confusion",
            format!("The commonest mistakes among {} labels.", number(seen.len())),
            ["Label", "Taken for", "Cases", "Share of that label's cases"],
            mistakes.sorted_unstable_by_key(|&(pair, count)| (Reverse(count), pair)),
            |(&(label, answer), &count)| {
                [
                    Cell::text(labels[label]),
                    Cell::text(labels[answer]),
                    Cell::count(count),
                    Cell::percent(Some(share(label, count))),
                ]
            },
        );
    }
    let names: Vec<_> = seen.iter().map(|&label| shortened(labels[label], LABEL_SHOWN)).collect();
    let row = |&label: &usize| {
        let cell = |&answer: &usize| {
            let class = if answer == label { "hit" } else { "miss" };
            // The root keeps a rare mistake visible.
            let filled = |&n: &usize| Cell::new(class, number(n)).shaded(share(label, n).sqrt());
            pairs.get(&(label, answer)).map_or(Cell::new(class, ""), filled)
        };
        [Cell::text(labels[label])].into_iter().chain(seen.iter().map(cell)).collect_vec()
    };
    let mut table = Table::new(
        "Confusion",
        "The right label down, the answer across. The shade is the share of the row.",
        [""].into_iter().chain(names.iter().map(String::as_str)),
        &seen,
        row,
    );
    let width: usize = names.iter().map(|name| name.chars().count()).sum();
    table.class = if width > MOST_UPRIGHT { "matrix slanted" } else { "matrix" };
    table
}
