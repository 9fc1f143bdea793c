//! Values that text gives a secret name: `NAME=VALUE`, `NAME: VALUE`, and the ways in which
//! headers, shells, code and fragments of JSON spell them.

use super::edits::Edits;
use super::names::{Names, Secrecy};
use super::{QUOTES, ends_word};

const BLANKS: [char; 3] = [' ', '\t', '\u{a0}'];

/// Words that stand between `Authorization:` or `Authorization=` and the secret itself.
const SCHEMES: [&str; 6] = ["apikey ", "basic ", "bearer ", "negotiate ", "ntlm ", "token "];

pub(super) fn find(text: &str, names: &Names, edits: &mut Edits) {
    let mut hidden_to = 0;
    for sign in memchr::memchr2_iter(b'=', b':', text.as_bytes()) {
        let Some(assignment) = Assignment::at(text, sign, names) else { continue };
        let start = text.len() - assignment.value.len();
        let span = if let Some((opening, length)) = assignment.quoted() {
            start + opening..start + opening + length
        } else if start < hidden_to {
            // It ends with the value that it is part of. Reading that again would be quadratic.
            continue;
        } else if assignment.secrecy.hides(starts_with_number(assignment.value)) {
            start..start + assignment.bare_length()
        } else {
            continue;
        };
        hidden_to = hidden_to.max(span.end);
        edits.hide(span);
    }
}

/// The text around one `=` or `:` that follows a secret name.
struct Assignment<'a> {
    secrecy: Secrecy,
    /// The text before the name.
    before: &'a str,
    /// Whether a quote or bracket closes the name, as in `"NAME":` or `user[NAME]=`.
    is_enclosed: bool,
    is_colon: bool,
    /// The text from the value's first character on.
    value: &'a str,
}

impl<'a> Assignment<'a> {
    fn at(text: &'a str, sign: usize, names: &Names) -> Option<Self> {
        let unspaced = text[..sign].trim_end_matches(BLANKS);
        let unenclosed = unspaced.trim_end_matches(['"', '\'', '`', '\\', ']']);
        let (before, secrecy) = secret_name(unenclosed, names)?;
        let is_enclosed = unenclosed.len() < unspaced.len();
        let is_colon = text[sign..].starts_with(':');

        let after = &text[sign + 1..];
        // `NAME => VALUE`, `NAME := VALUE` and `NAME == VALUE`
        let after =
            if unspaced.len() < sign { after.trim_start_matches(['=', '>']) } else { after };
        // JSON may break the line after a member's name.
        let spaced = if is_enclosed && is_colon {
            after.trim_start()
        } else {
            after.trim_start_matches(BLANKS)
        };
        // A log's `token= page=2` sets no token.
        let is_empty = !is_colon && unspaced.len() == sign && starts_with_assignment(spaced);
        let value = if is_empty { after } else { spaced };

        let assignment = Self { secrecy, before, is_enclosed, is_colon, value };
        // A URL's host and port, a file and line, or a path such as `Token::new`.
        let is_address = is_colon
            && !is_enclosed
            && value.len() == after.len()
            && (before.ends_with(['/', '@', ':']) || value.starts_with(':'));
        (!is_address).then_some(assignment)
    }

    /// The length of the rest of the line, or of the block under it, if the line starts `NAME:`.
    fn line_length(&self) -> Option<usize> {
        let before = self.before.trim_end_matches(BLANKS);
        let starts_line = before.is_empty() || before.ends_with(['\n', '\r']);
        let indent = self.before.len() - before.len();
        (self.is_header() && starts_line).then(|| block_length(self.value, indent))
    }

    fn is_header(&self) -> bool {
        self.is_colon && !self.is_enclosed
    }

    /// Where a quoted value's text starts, and its length: to the end of the line, if unclosed.
    fn quoted(&self) -> Option<(usize, usize)> {
        let (opening, length) = quoted(self.value)?;
        let length = length.unwrap_or_else(|| line_length(&self.value[opening..]));
        let line = self.line_length().unwrap_or(0);
        let is_whole_line = line > length + 2 * opening;
        Some(if is_whole_line { (0, line) } else { (opening, length) })
    }

    fn bare_length(&self) -> usize {
        let value = self.value;
        let inside = value.strip_prefix(['{', '[']).unwrap_or_default().trim_start();
        let bracketed = inside.starts_with(['"', '\'', '\\', '{']).then(|| bracketed_length(value));
        if let Some(length) = bracketed.max(self.line_length()) {
            return length;
        }
        let scheme = SCHEMES
            .iter()
            .find(|scheme| {
                value.get(..scheme.len()).is_some_and(|s| s.eq_ignore_ascii_case(scheme))
            })
            .map_or(0, |scheme| scheme.len());
        self.quoted_header_length().unwrap_or_else(|| {
            let is_member = self.is_colon && self.is_enclosed;
            let end = value[scheme..].find(|c| ends_word(c) || (is_member && c == '}'));
            end.map_or(value.len(), |end| scheme + end)
        })
    }

    /// A header in quotes is a line of its own: `curl -H "Cookie: a=1; b=2"`.
    fn quoted_header_length(&self) -> Option<usize> {
        let quote = self.before.chars().next_back().filter(|c| QUOTES.contains(c))?;
        let length = self.value.find([quote, '\n', '\r']).filter(|_| self.is_header())?;
        let after = self.value[length..].strip_prefix(quote)?;
        after.chars().next().is_none_or(ends_word).then_some(length)
    }
}

/// The text before the secret name that ends `text`, which is one word or, as in `API key`, two.
fn secret_name<'a>(text: &'a str, names: &Names) -> Option<(&'a str, Secrecy)> {
    let without_word = |text: &'a str| text.trim_end_matches(is_in_name);
    let secrecy = |before: &'a str, end: usize| {
        Some((before, names.secrecy(&text[before.len()..end]))).filter(|(_, s)| *s != Secrecy::Open)
    };
    let before = without_word(text);
    secrecy(before, text.len()).or_else(|| {
        let first = without_word(before.strip_suffix(' ')?);
        // `password reset: done` holds no secret.
        secrecy(first, text.len()).filter(|_| secrecy(first, before.len()).is_none())
    })
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-' | '.')
}

/// Whether `text` starts `NAME=VALUE`. A word that only ends in `=` may be base64.
fn starts_with_assignment(text: &str) -> bool {
    let value = text.trim_start_matches(is_in_name).strip_prefix('=');
    value.is_some_and(|value| value.starts_with(|c| c != '=' && !ends_word(c)))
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

/// The length of the array or object that starts `text`, or all of `text` if it was cut short.
fn bracketed_length(text: &str) -> usize {
    let (mut at, mut open) = (0, 0_usize);
    while let Some(offset) = text[at..].find(['{', '[', '}', ']', '"', '\'', '\\']) {
        at += offset;
        match text.as_bytes()[at] {
            b'{' | b'[' => open += 1,
            b'}' | b']' if open == 1 => return at + 1,
            b'}' | b']' => open -= 1,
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

/// Whether the first word of `text` is a number, perhaps closing a sentence or a bracket.
fn starts_with_number(text: &str) -> bool {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let rest = unsigned.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let rest = rest.trim_start_matches([')', ']', '}', '"', '\'', '`', '.', '!', '?']);
    unsigned.starts_with(|c: char| c.is_ascii_digit()) && rest.chars().next().is_none_or(ends_word)
}

/// Whether all that follows a name on its line is nothing, or YAML's `|` or `>` and its modifiers.
fn opens_block(line: &str) -> bool {
    let is_modifier = |c| matches!(c, '+' | '-' | '1'..='9');
    line.is_empty() || matches!(line.trim_end_matches(is_modifier), "|" | ">")
}

/// The length of the first line of `text`. If that opens a block, the value stands below it: in the
/// lines that are indented by more than `indent`, or are list items.
fn block_length(text: &str, indent: usize) -> usize {
    let first = line_length(text);
    if !opens_block(text[..first].trim_end()) {
        return first;
    }
    let (mut length, mut start) = (first, first);
    for line in text[first..].split_inclusive('\n') {
        let content = line.trim_start_matches(BLANKS);
        let depth = line.len() - content.len();
        if !content.trim_end().is_empty() {
            if depth < indent || depth == indent && !content.starts_with("- ") {
                break;
            }
            length = start + line.trim_end().len();
        }
        start += line.len();
    }
    length
}

fn line_length(text: &str) -> usize {
    memchr::memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len())
}
