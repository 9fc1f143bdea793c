//! Where a name's value starts, in settings, headers, commands and code.

use super::mention::{CLOSERS, Mention, REACH};
use super::names::Secrecy;
use super::values::{Layout, Value};
use super::{BLANKS, QUOTES, first_word, tables, window};

/// What may stand between a name and its value, longest first.
const SIGNS: [&str; 15] =
    ["===", ":: ", "?=", "=>", "==", ":=", "+=", "!=", "->", "<-", "=", ":", "→", "—", "–"];

/// Extensions of the files that stack traces name.
const SOURCE_FILES: [&str; 9] = ["cs", "go", "java", "js", "kt", "py", "rb", "rs", "ts"];

pub(super) fn value(mention: Mention<'_>) -> Option<Value<'_>> {
    after_sign(mention).or_else(|| without_sign(mention))
}

/// The value after `=`, `:` or a sign like them.
fn after_sign(mention: Mention<'_>) -> Option<Value<'_>> {
    let after = without_number(mention.after);
    let closed = after.trim_start_matches(CLOSERS);
    // `Password.....: VALUE`
    let spaced = closed.trim_start_matches(|c| c == '.' || BLANKS.contains(&c));
    let sign = *SIGNS.iter().find(|sign| spaced.starts_with(**sign))?;
    let (is_closed, is_tight) = (closed.len() < after.len(), spaced.len() == closed.len());
    let rest = &spaced[sign.len()..];
    let text = skip_markup(rest);
    let touches_value = text.len() == rest.len();

    // A URL's user, or its host and port; a file and line; or a path such as `Token::new`.
    let is_source = mention.name.rsplit_once('.').is_some_and(|(_, it)| SOURCE_FILES.contains(&it));
    let is_place = (is_source || mention.before.ends_with(['/', '@']))
        && text.starts_with(|c: char| c.is_ascii_digit());
    let is_path = text.starts_with(':')
        || mention.before.ends_with("://")
        || mention.before.ends_with(':') && mention.name == "secret";
    if sign == ":" && !is_closed && touches_value && (is_place || is_path) {
        return None;
    }
    let is_equals = sign == "=" && is_tight;
    let indent = mention.indent();
    let layout = match indent {
        _ if is_equals && touches_value && mention.is_parameter() => Layout::Word,
        _ if is_equals => Layout::Equals,
        Some(indent) if !mention.before.ends_with(QUOTES) => Layout::Line { indent },
        _ if sign == "=" => Layout::Equals,
        _ => Layout::Colon,
    };
    // A log's `token= page=2` sets no token.
    let is_empty =
        is_equals && !touches_value && first_word(text).trim_end_matches('=').contains('=');
    // JSON may break the line after a member's name.
    let text = if is_closed && text.trim_start().starts_with(['"', '[', '{']) {
        text.trim_start()
    } else {
        text
    };
    let open_quote =
        mention.before.chars().next_back().filter(|c| QUOTES.contains(c) && !is_closed);
    let has_spaces =
        mention.secrecy == Secrecy::Password && (indent.is_some() || mention.before.ends_with(';'));
    (!is_empty).then_some(Value { text, layout, open_quote, has_spaces })
}

/// Skips the number in `Unseal Key 1: VALUE`.
fn without_number(after: &str) -> &str {
    match after.as_bytes() {
        [b' ', b'1'..=b'9', b':', b' ', ..] => &after[2..],
        _ => after,
    }
}

/// The value of `--NAME VALUE`, `NAME("VALUE")`, `("NAME", "VALUE")` or a row of two columns.
fn without_sign(mention: Mention<'_>) -> Option<Value<'_>> {
    let closed = mention.after.trim_start_matches(CLOSERS);
    let next = closed.trim_start_matches(BLANKS);
    let gap = &closed[..closed.len() - next.len()];
    let is_quoted = mention.after.starts_with(['"', '\'', '\\']);
    let argument = match next.strip_prefix('.') {
        // `get("NAME").type("VALUE")`
        Some(call) if is_quoted => window(call, 16).find('(').map(|at| &call[at + 1..]),
        _ => next.strip_prefix(if is_quoted { ',' } else { '(' }).map(str::trim_start),
    };

    if let Some(text) = argument.filter(|it| it.trim_start_matches(['\\', 'b']).starts_with(QUOTES))
    {
        Some(Value::new(text, Layout::Colon))
    } else if let Some(text) = inserted_values(mention.after) {
        Some(Value::new(text, Layout::Line { indent: 0 }))
    } else if mention.name.starts_with('-') && !gap.is_empty() {
        let text = next
            .strip_prefix('\\')
            .filter(|it| it.starts_with(['\r', '\n']))
            .map_or(next, str::trim_start);
        (!text.starts_with("--")).then(|| Value::new(text, Layout::Word))
    } else if (mention.indent().is_none() && !mention.before.ends_with('\t'))
        || tables::is_heading(mention.after)
    {
        None
    } else if let Some(cell) = next.strip_prefix('|') {
        Some(Value {
            has_spaces: true,
            ..Value::new(cell.trim_start_matches(BLANKS), Layout::Colon)
        })
    } else {
        let is_column = (gap.len() > 1 || gap == "\t") && !next.starts_with(['\r', '\n']);
        is_column.then(|| Value { has_spaces: true, ..Value::new(next, Layout::Colon) })
    }
}

/// The rows of an SQL `INSERT`, if `after` is the rest of its list of columns.
fn inserted_values(after: &str) -> Option<&str> {
    let end = memchr::memchr(b')', window(after, REACH).as_bytes())?;
    let (keyword, rows) = after[end + 1..].trim_start().split_at_checked("values".len())?;
    keyword.eq_ignore_ascii_case("values").then(|| rows.trim_start())
}

/// Skips blanks, and the end of emphasis that began before the name: `**Password:** …`.
fn skip_markup(text: &str) -> &str {
    let plain = text.trim_start_matches(['*', '_', '`']);
    let is_markup = plain.starts_with(char::is_whitespace) && !text.starts_with("```");
    let text = if is_markup { plain } else { text }.trim_start_matches(BLANKS);
    // The next cell of a table, but not YAML's `|` before a block.
    text.strip_prefix("| ").unwrap_or(text)
}
