//! Numbers and lists as a reader takes them in, for the text and the pages alike.

use std::fmt::Display;

use itertools::Itertools;

/// A measured share, to a tenth of a percent. Only all is `100%`, and only none is `0%`.
pub(crate) fn percent(share: f64) -> String {
    match share * 100.0 {
        exact @ (0.0 | 100.0) => format!("{exact}%"),
        nearly @ (99.95..100.0) => format!("{}%", (nearly * 1000.0).floor() / 1000.0),
        0.0..0.05 => "under 0.1%".to_owned(),
        percent => format!("{percent:.1}%"),
    }
}

/// A share that somebody chose, with all of its digits.
pub(crate) fn chosen_percent(share: f64) -> String {
    format!("{}%", (share * 1e14).round() / 1e12)
}

/// `1,234,567`
pub(crate) fn number(count: usize) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", number(count / 1000), count % 1000),
    }
}

/// `1 case`, `2,000 cases`
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", number(count), if count == 1 { "" } else { "s" })
}

/// The first few of `items`, and how many more there are.
pub(crate) fn listed(items: impl IntoIterator<Item: Display>) -> String {
    const SHOWN: usize = 8;
    let mut items = items.into_iter().fuse();
    let shown = items.by_ref().take(SHOWN).join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {} more", number(more)),
    }
}
