//! Where a value in text ends. If that is not certain, it ends with its line.

use std::ops::Range;

use super::class::ALPHANUMERIC;
use super::names::is_in_name;
use super::{BLANKS, QUOTES, first_word, line_length, looks, window};

/// What the text before a value says about its end.
#[derive(Clone, Copy)]
pub(super) enum Layout {
    /// The value of a command's option, or a parameter in a URL: it has no spaces.
    Word,
    /// One of several `name=value` on a line.
    Equals,
    /// One of several `name: value` on a line.
    Colon,
    /// All that follows a name that starts its line, in this column.
    Line { indent: usize },
}

#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    /// The text from the value's first character on.
    pub(super) text: &'a str,
    pub(super) layout: Layout,
    /// The quote that opened before the name, as in `-H "Cookie: a=1"`.
    pub(super) open_quote: Option<char>,
    /// Whether a space is likelier to be inside the value than to end it.
    pub(super) has_spaces: bool,
}

impl<'a> Value<'a> {
    pub(super) fn new(text: &'a str, layout: Layout) -> Self {
        Self { text, layout, open_quote: None, has_spaces: false }
    }

    /// What stands between the value's quotes, if it is quoted and nothing more belongs to it.
    pub(super) fn quoted(self) -> Option<Range<usize>> {
        let text = self.text;
        if let Some(fence) = ["\"\"\"", "\'\'\'", "```"].iter().find(|it| text.starts_with(*it)) {
            let start = fence.len();
            return Some(start..text[start..].find(fence).map_or(text.len(), |end| start + end));
        }
        let (opening, Some(length)) = quoted(text)? else { return None };
        let after = &text[2 * opening + length..];
        let next = after.trim_start_matches(BLANKS);
        let is_joined =
            next.starts_with(['+', '"', '\'']) || next.starts_with(". ") || next.starts_with("-> ");
        let is_whole = match self.layout {
            Layout::Line { .. } => next.is_empty() || next.starts_with(['\r', '\n', ',', ';', '#']),
            _ => ends_value(after) && !is_joined,
        };
        // `"a" && b` and `'KEY="a"'` are whole too.
        let is_whole = is_whole || self.open_quote.is_some_and(|quote| after.starts_with(quote));
        is_whole.then_some(opening..opening + length)
    }

    /// The length of a value that is not simply quoted.
    pub(super) fn length(self) -> usize {
        let text = self.text;
        let enclosed = match quoted(text) {
            Some((opening, Some(length))) => 2 * opening + length,
            _ if text.starts_with(['{', '[', '(']) && opens_list(&text[1..]) => {
                return bracketed_length(text);
            }
            // A connection string's `{a;b}`.
            _ if text.starts_with('{') => window(text, 128).find("};").map_or(0, |end| end + 1),
            _ => here_document_length(text).unwrap_or(0),
        };
        let rest = Self { text: &text[enclosed..], ..self };
        let is_open_ended = enclosed > 0 || text.starts_with(QUOTES);
        enclosed
            + match self.layout {
                Layout::Line { indent } => block_length(rest.text, indent),
                _ if rest.text.starts_with(['\r', '\n']) && enclosed == 0 => {
                    line_below_length(text)
                }
                _ => text[enclosed..enclosed + rest.bare_length(is_open_ended)]
                    .trim_end_matches([' ', ',', ';', '}'])
                    .len(),
            }
    }

    fn bare_length(self, mut is_open_ended: bool) -> usize {
        let Self { text, layout, .. } = self;
        let is_word = matches!(layout, Layout::Word) && !is_open_ended;
        is_open_ended |= self.has_spaces;
        let (mut word_start, mut done) = (0, 0);
        while let at = ALPHANUMERIC.skip(text, done)
            && let Some(c) = text[at..].chars().next()
        {
            done = at + c.len_utf8();
            let (before, rest) = text.split_at(at);
            let is_escaped = before.ends_with('\\') || (c == '\n' && before.ends_with("\\\r"));
            let is_closing = self.open_quote == Some(c) || (is_word && QUOTES.contains(&c));
            if is_escaped {
                continue;
            }
            if matches!(c, '\n' | '\r')
                || (is_closing && ends_value(&rest[1..]))
                || (matches!(c, '&' | ';' | ',' | ' ' | '\t') && starts_field(rest, layout))
                || (is_word && c.is_whitespace())
            {
                return at;
            } else if c.is_whitespace() && !is_open_ended {
                let word = &text[word_start..at];
                is_open_ended = !could_be_whole(word, layout);
                if !is_open_ended && !continues(word, first_word(&text[done..])) {
                    return at;
                }
                word_start = done;
            }
        }
        text.len()
    }
}

/// Whether `after`, which follows a quote, shows that the quote closed something.
fn ends_value(after: &str) -> bool {
    let is_escape = ["\\n", "\\r", "\\\""].iter().any(|escape| after.starts_with(escape));
    is_escape
        || after.chars().next().is_none_or(|c| c.is_whitespace() || ",;&)]}>/.<|*".contains(c))
}

/// A plain word may be a scheme (`Basic`), a type (`string`) or the start of a passphrase. One with
/// a bracket or a quote may be code, and `a=1;` is one cookie of several.
fn could_be_whole(word: &str, layout: Layout) -> bool {
    let is_cookie = matches!(layout, Layout::Colon) && word.trim_end_matches('=').contains('=');
    word.contains(|c: char| c.is_ascii_digit())
        && !word.contains(['(', '[', '{', '<', '"', '\''])
        && !is_cookie
}

/// Whether `next` is more of the value that `word` started.
fn continues(word: &str, next: &str) -> bool {
    let is_group = |it: &str| it.starts_with(|c: char| c.is_ascii_digit());
    let is_capitals = |it: &str| !it.is_empty() && it.bytes().all(|byte| byte.is_ascii_uppercase());
    matches!(next, "=" | "+" | "or" | "/")
        || looks::password(next)
        || is_group(next) && (is_group(word) || word.ends_with(','))
        || is_capitals(next) && next.len() == 4
}

/// Whether `text`, which starts with a separator, goes on with another field or option.
fn starts_field(text: &str, layout: Layout) -> bool {
    let next = window(&text[1..], 48);
    let next = next.strip_prefix(' ').unwrap_or(next);
    let is_spaced = text.starts_with(BLANKS);
    let is_option = next.strip_prefix('-').is_some_and(|it| it.starts_with(char::is_alphabetic));
    if is_spaced && (is_option || ["--", "./", "&& ", "| "].iter().any(|it| next.starts_with(it))) {
        return true;
    }
    let after =
        next.trim_start_matches(|c| is_in_name(c) || matches!(c, '[' | ']' | '"' | '\'' | '%'));
    let name = &next[..next.len() - after.len()];
    let is_assigned = after.starts_with('=') && !after.starts_with("==");
    match layout {
        _ if name.is_empty() => false,
        Layout::Word => is_assigned,
        // A word that only ends in `=` may be base64.
        Layout::Equals if is_assigned => {
            !(looks::password(name) || is_spaced && first_word(after) == "=")
        }
        // `User Id=`, in a connection string.
        Layout::Equals => {
            text.starts_with(';')
                && name.starts_with(char::is_uppercase)
                && next.split_once('=').is_some_and(|(it, _)| looks::label(it))
        }
        _ => {
            text.starts_with(',')
                && (after.starts_with(": ") || name.ends_with(QUOTES) && after.starts_with(':'))
        }
    }
}

/// Whether `inside`, which follows an opening bracket, is data rather than more of a password.
fn opens_list(inside: &str) -> bool {
    inside.starts_with(['"', '\'', '\\', '{', '[', '\r', '\n'])
        || window(inside, 64).trim_start().starts_with(QUOTES)
        || inside.starts_with(' ')
}

/// The length of `<<END`, and the lines up to `END`.
fn here_document_length(text: &str) -> Option<usize> {
    let end = first_word(text.strip_prefix("<<")?).trim_matches(['-', '~', '"', '\'']);
    let first = line_length(text);
    Some(text[first..].find(end).map_or(text.len(), |at| first + at + end.len()))
}

/// The lengths of the quote that opens `text` and, if that is closed, of what it quotes. JSON that
/// was quoted in its turn has backslashes before its quotes.
fn quoted(text: &str) -> Option<(usize, Option<usize>)> {
    /// Enough for three rounds of quoting. Each kind of quote may be sought to the end once.
    const MOST_BACKSLASHES: usize = 7;

    let escapes = text.bytes().take(MOST_BACKSLASHES).take_while(|byte| *byte == b'\\').count();
    let quote = text[escapes..].chars().next().filter(|c| QUOTES.contains(c))?;
    let opening = escapes + 1;
    let inside = &text[opening..];
    let closing = inside.match_indices(quote).map(|(at, _)| at).find(|&at| {
        let backslashes = at - inside[..at].trim_end_matches('\\').len();
        backslashes % (2 * opening) == escapes
    });
    Some((opening, closing.map(|at| at - escapes)))
}

/// The length of the list or object that starts `text`, or all of `text` if it was cut short.
fn bracketed_length(text: &str) -> usize {
    let (mut at, mut open) = (0, 0_usize);
    while let Some(offset) = text[at..].find(['{', '[', '(', '}', ']', ')', '"', '\'', '\\']) {
        at += offset;
        match text.as_bytes()[at] {
            b'{' | b'[' | b'(' => open += 1,
            b'}' | b']' | b')' if open == 1 => return at + 1,
            b'}' | b']' | b')' => open -= 1,
            _ => match quoted(&text[at..]) {
                Some((opening, Some(length))) => at += 2 * opening + length - 1,
                Some((_, None)) => break,
                None => {}
            },
        }
        at += 1;
    }
    text.len()
}

/// The length of the first line of `text`, and of the lines that go on with it: those that are
/// indented by more than `indent`, follow a backslash, or are items of a list.
fn block_length(text: &str, indent: usize) -> usize {
    let first = line_length(text);
    let is_below = text[..first].trim().is_empty();
    let (mut length, mut start) = (first, first);
    for line in text[first..].split_inclusive('\n') {
        let content = line.trim_start_matches(BLANKS);
        let depth = line.len() - content.len();
        if !content.trim_end().is_empty() {
            let is_item = is_below && depth == indent && content.starts_with(['-', '*']);
            if depth <= indent && !is_item && !text[..length].ends_with('\\') {
                break;
            }
            length = start + line.trim_end().len();
        }
        start += line.len();
    }
    if length == first && is_below { line_below_length(text) } else { length }
}

/// The length up to the end of the next line that is not blank, unless that is another field.
fn line_below_length(text: &str) -> usize {
    let below = text.trim_start();
    let start = text.len() - below.len();
    let line = &below[..line_length(below)];
    let is_field = line.split_once([':', '=']).is_some_and(|(name, value)| {
        looks::label(name) && (!looks::password(name)) && (value.starts_with(' ') || name.len() > 2)
    });
    match Value::new(below, Layout::Word).quoted() {
        Some(inside) if below.starts_with("```") => start + inside.end,
        _ if is_field || line.is_empty() => 0,
        // A list of codes goes on while its lines have digits.
        _ => {
            let has_digit =
                |it: &&str| it.contains(|c: char| c.is_ascii_digit()) && !it.contains([':', '=']);
            let more: usize =
                below.split_inclusive('\n').skip(1).take_while(has_digit).map(str::len).sum();
            let first = below.find('\n').map_or(below.len(), |end| end + 1);
            start + below[..first + more].trim_end().len()
        }
    }
}
