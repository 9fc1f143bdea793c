//! Which labels are taken for which.

use std::cmp::Reverse;

use itertools::Itertools;

use super::table::{Cell, Table};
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
    let seen =
        pairs.keys().flat_map(|&pair| <[usize; 2]>::from(pair)).sorted().dedup().collect_vec();
    if seen.len() > most_labels {
        let mistakes = pairs.iter().filter(|((expected, selected), _)| expected != selected);
        let commonest = mistakes.sorted_by_key(|&(pair, count)| (Reverse(count), pair));
        let rows = commonest.map(|(&(expected, selected), &count)| {
            [
                ("expected", Cell::text(&labels[expected])),
                ("selected", Cell::text(&labels[selected])),
                ("cases", Cell::Count(count)),
                ("share of that label's cases", Cell::Share(Some(share(expected, count)))),
            ]
        });
        let caption = format!("The commonest mistakes among {} labels.", seen.len());
        let table = Table::new("Confusion (commonest mistakes)", &caption, rows);
        return Table { text_columns: table.text_columns.min(3), ..table };
    }
    let rows = seen.iter().map(|&expected| {
        let cell = |&selected: &usize| {
            let count = pairs.get(&(expected, selected)).map_or(0, |count| *count);
            (&labels[selected], Cell::Confused(count, share(expected, count), expected == selected))
        };
        [("", Cell::text(&labels[expected]))].into_iter().chain(seen.iter().map(cell)).collect_vec()
    });
    Table::new(
        "Confusion (expected down, selected across)",
        "The shade is the share of the row.",
        rows,
    )
}
