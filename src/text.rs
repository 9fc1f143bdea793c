//! Other people's text in our messages: made safe to print, and matched against known names.

use std::fmt::{self, Display, Write};

/// Shows a value on one line of a terminal, with every control character escaped.
///
/// Text from a body, a dataset or a log could otherwise move the cursor, reorder a line or forge
/// another. What a CI runner would take for a command, a leading `::` or a `##[`, is escaped too.
///
/// ```
/// use curbi_decisions::Printable;
///
/// assert_eq!(Printable("paid\n\x1b[2J").to_string(), r"paid\n\u{1b}[2J");
/// assert_eq!(Printable("::error::x").to_string(), r"\u{3a}:error::x");
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Printable<T>(pub T);

impl<T: Display> Display for Printable<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.0.to_string();
        let is_plain = text
            .bytes()
            .fold(true, |plain, byte| plain & matches!(byte, b' '..=b'"' | b'$'..=b'~'));
        if is_plain && !text.trim_start().starts_with("::") {
            return f.write_str(&text);
        }
        let indent = text.len() - text.trim_start().len();
        for (at, c) in text.char_indices() {
            let starts = |command| text.get(at..).is_some_and(|rest| rest.starts_with(command));
            match c {
                ':' if at == indent && starts("::") => write!(f, "{}", c.escape_unicode()),
                '#' if ["##[", "##vso[", "##teamcity["].into_iter().any(starts) => {
                    write!(f, "{}", c.escape_unicode())
                }
                _ if steers_a_terminal(c) => write!(f, "{}", c.escape_default()),
                _ => f.write_char(c),
            }?;
        }
        Ok(())
    }
}

/// Control characters, line and paragraph separators, and overrides of the writing direction.
pub(crate) fn steers_a_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The known name that `given` is most likely a misspelling of.
pub(crate) fn nearest<'a>(
    given: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    /// Comparing costs the product of two lengths, and nobody mistypes a name this long.
    const LONGEST_NAME: usize = 200;
    /// Under this similarity a suggestion misleads more than it helps.
    const ALIKE: f64 = 0.8;

    if given.len() > LONGEST_NAME {
        return None;
    }
    let given = given.to_lowercase();
    known
        .into_iter()
        .map(|name| (strsim::jaro_winkler(&given, &name.to_lowercase()), name))
        .filter(|(similarity, _)| *similarity >= ALIKE)
        .min_by(|a, b| b.0.total_cmp(&a.0))
        .map(|(_, name)| name)
}

/// Ends a message with `; did you mean "NAME"?`, or with nothing.
pub(crate) fn did_you_mean(name: Option<&str>) -> String {
    name.map(|name| format!("; {}", ask_about(name))).unwrap_or_default()
}

/// `did you mean "NAME"?`, if a known name is near the given one.
pub(crate) fn suggestion<'a>(
    given: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Option<String> {
    nearest(given, known).map(ask_about)
}

fn ask_about(name: &str) -> String {
    format!("did you mean \"{}\"?", Printable(name))
}

/// `text`, cut to `most` characters of which the last is an ellipsis.
pub(crate) fn shortened(text: &str, most: usize) -> String {
    match text.chars().nth(most) {
        Some(_) => text.chars().take(most.saturating_sub(1)).chain(['…']).collect(),
        None => text.to_owned(),
    }
}

/// Shows `items` with `separator` between them.
pub(crate) fn separated(
    items: impl IntoIterator<Item: Display> + Clone,
    separator: &str,
) -> impl Display {
    fmt::from_fn(move |f| {
        items.clone().into_iter().enumerate().try_for_each(|(index, item)| {
            f.write_str(if index == 0 { "" } else { separator })?;
            item.fmt(f)
        })
    })
}
