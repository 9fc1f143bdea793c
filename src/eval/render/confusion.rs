//! Which labels are taken for which.

use std::cmp::Reverse;

use itertools::Itertools;

use super::outline::{Cell, Table};
use crate::eval::decision::Labels;

/// How often each expected label got each selected one, by index. Pairs never seen are left out.
pub(crate) type Confusion = foldhash::HashMap<(usize, usize), usize>;

/// A matrix of the labels that occur or, past `most_labels`, a list of the commonest mistakes.
pub(crate) fn table(pairs: &Confusion, labels: &Labels, most_labels: usize) -> Table {
    let mut support = vec![0; labels.len()];
    for (&(expected, _), count) in pairs {
        support[expected] += count;
    }
    let share = |expected: usize, count: usize| count as f64 / support[expected].max(1) as f64;
    let name = |label: usize| Cell::Text(labels[label].into());
    let seen =
        pairs.keys().flat_map(|&pair| <[usize; 2]>::from(pair)).sorted().dedup().collect_vec();
    if seen.len() > most_labels {
        let mistakes = pairs.iter().filter(|((expected, selected), _)| expected != selected);
        let commonest = mistakes.sorted_by_key(|&(pair, count)| (Reverse(count), pair));
        let rows = commonest.map(|(&(expected, selected), &count)| {
            [
                name(expected),
                name(selected),
                Cell::Count(count),
                Cell::Share(Some(share(expected, count))),
            ]
        });
        let caption = format!("The commonest mistakes among {} labels.", seen.len());
        let header = ["expected", "selected", "cases", "share of that label's cases"];
        return Table {
            text_columns: 3,
            ..Table::new("Confusion (commonest mistakes)", caption, &header, rows)
        };
    }
    let rows = seen.iter().map(|&expected| {
        let cell = |&selected: &usize| {
            let count = pairs.get(&(expected, selected)).map_or(0, |count| *count);
            Cell::Confused(count, share(expected, count), expected == selected)
        };
        [name(expected)].into_iter().chain(seen.iter().map(cell)).collect_vec()
    });
    let header = [""].into_iter().chain(seen.iter().map(|&label| &labels[label])).collect_vec();
    let title = "Confusion (expected down, selected across)";
    Table::new(title, "The shade is the share of the row.", &header, rows)
}
