//! Values that text gives a secret name, in whatever syntax: a setting, an option, an element, a
//! call, a table or a sentence.

use std::ops::Range;

use super::edits::Edits;
use super::names::{Names, Secrecy, is_in_name};
use super::values::{Layout, Value};
use super::words::Words;
use super::{BLANKS, QUOTES, first_word, prose, tables, window, window_before};

/// What may close a name: `"NAME":`, `user[NAME]=`, `**NAME**:`, `NAME?:`.
const CLOSERS: [char; 9] = ['"', '\'', '`', '\\', ']', ')', '}', '*', '?'];

/// What may stand between a name and its value, longest first.
const SIGNS: [&str; 13] =
    ["===", ":: ", "?=", "=>", "==", ":=", "+=", "!=", "->", "<-", "=", ":", "→"];

/// Words that introduce a name whose value is in a field of its own: `name: TOKEN`, `value: …`.
pub(super) const NAME_FIELDS: [&str; 15] = [
    "attribute",
    "element",
    "placeholder",
    "prompt",
    "question",
    "field",
    "header",
    "id",
    "key",
    "label",
    "name",
    "parameter",
    "path",
    "selector",
    "type",
];

/// Extensions of the files that stack traces name.
const SOURCE_FILES: [&str; 9] = ["cs", "go", "java", "js", "kt", "py", "rb", "rs", "ts"];

/// How far from its name a value is looked for, which keeps the search linear.
const REACH: usize = 200;

pub(super) fn find(text: &str, names: &Names, edits: &mut Edits) {
    let mut search = Search { text, edits, hidden_to: 0 };
    let mut tables_end = 0;
    for (span, secrecy) in names.find(text) {
        let (before, name, after) = (&text[..span.start], &text[span.clone()], &text[span.end..]);
        let mention = Mention { before, name, after, secrecy };
        if span.start >= tables_end {
            tables_end = tables::hide_columns(text, span.start, names, search.edits);
        }
        search.paired_value(mention);
        if let Some(value) = mention.assigned().or_else(|| mention.given_without_sign()) {
            search.hide_value(value, secrecy);
        } else if span.end >= search.hidden_to {
            match mention.element().or_else(|| mention.section()) {
                Some(span) => search.hide_in(after, span),
                None => prose::find(mention, |span| search.hide_in(after, span)),
            }
        }
    }
}

/// A secret name, and the text on each side of it.
#[derive(Clone, Copy)]
pub(super) struct Mention<'a> {
    pub(super) before: &'a str,
    pub(super) name: &'a str,
    pub(super) after: &'a str,
    pub(super) secrecy: Secrecy,
}

struct Search<'a> {
    text: &'a str,
    edits: &'a mut Edits,
    hidden_to: usize,
}

impl Search<'_> {
    /// Hides `span` of `rest`, which is the text from some place on.
    fn hide_in(&mut self, rest: &str, span: Range<usize>) {
        if !span.is_empty() {
            let start = self.text.len() - rest.len();
            self.hidden_to = self.hidden_to.max(start + span.end);
            self.edits.hide(start + span.start..start + span.end);
        }
    }

    fn hide_value(&mut self, value: Value<'_>, secrecy: Secrecy) {
        let word = first_word(value.text);
        let plain = word.split([',', ';', '&', '}', ')']).next().unwrap_or(word);
        if let Some(inside) = value.quoted() {
            if secrecy > Secrecy::Ambiguous || secrecy.hides(&value.text[inside.clone()]) {
                self.hide_in(value.text, inside);
            }
        } else if self.text.len() - value.text.len() < self.hidden_to {
            // It ends with the value that it is part of. Reading that again would be quadratic.
        } else if secrecy.hides(plain) && !is_keyword(word) {
            let layout = if secrecy == Secrecy::Ambiguous { Layout::Word } else { value.layout };
            self.hide_in(value.text, 0..Value { layout, ..value }.length());
        }
    }

    /// `name: TOKEN` with `value: …` below it, or `<input value="…" type="password">`.
    fn paired_value(&mut self, mention: Mention<'_>) {
        if mention.secrecy == Secrecy::Ambiguous || !mention.is_field_value() {
            return;
        }
        let earlier = window_before(mention.before, REACH);
        let same_item = earlier.rfind(['<', '{']).filter(|at| !earlier[*at..].contains(['>', '}']));
        let start = mention.before.len() - same_item.map_or(0, |at| earlier.len() - at);
        let nearby = window(&self.text[start..], 2 * REACH).to_ascii_lowercase();
        let fields = ["value", "default", "content"].iter().flat_map(|it| nearby.match_indices(it));
        let value = fields.map(|(at, field)| (start + at, field.len())).find_map(|(at, length)| {
            let start = self.text[..at].len() - usize::from(self.text[..at].ends_with("--")) * 2;
            let (before, rest) = self.text.split_at(start);
            let (name, after) = rest.split_at(at - start + length);
            let field = Mention { before, name, after, ..mention };
            field.assigned().or_else(|| field.given_without_sign())
        });
        if let Some(value) = value {
            self.hide_value(value, mention.secrecy);
        }
    }
}

impl<'a> Mention<'a> {
    /// The value after `=`, `:` or a sign like them.
    fn assigned(self) -> Option<Value<'a>> {
        let closed = self.after.trim_start_matches(CLOSERS);
        // `Password.....: VALUE`
        let spaced = closed.trim_start_matches(|c| c == '.' || BLANKS.contains(&c));
        let sign = *SIGNS.iter().find(|sign| spaced.starts_with(**sign))?;
        let (is_closed, is_tight) = (closed.len() < self.after.len(), spaced.len() == closed.len());
        let after_sign = &spaced[sign.len()..];
        let text = skip_markup(after_sign);
        let touches_value = text.len() == after_sign.len();

        // A URL's user, or its host and port; a file and line; or a path such as `Token::new`.
        let is_source =
            self.name.rsplit_once('.').is_some_and(|(_, it)| SOURCE_FILES.contains(&it));
        let is_place = (is_source || self.before.ends_with(['/', '@']))
            && text.starts_with(|c: char| c.is_ascii_digit());
        let is_path = text.starts_with(':')
            || self.before.ends_with("://")
            || self.before.ends_with(':') && self.name == "secret";
        if sign == ":" && !is_closed && touches_value && (is_place || is_path) {
            return None;
        }
        let is_equals = sign == "=" && is_tight;
        let indent = self.indent();
        let layout = match indent {
            _ if is_equals && touches_value && self.is_parameter() => Layout::Word,
            _ if is_equals => Layout::Equals,
            Some(indent) if !self.before.ends_with(QUOTES) => Layout::Line { indent },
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
            self.before.chars().next_back().filter(|c| QUOTES.contains(c) && !is_closed);
        let has_spaces =
            self.secrecy == Secrecy::Password && (indent.is_some() || self.before.ends_with(';'));
        (!is_empty).then_some(Value { text, layout, open_quote, has_spaces })
    }

    /// The value of `--NAME VALUE`, `NAME("VALUE")`, `("NAME", "VALUE")` or a row of two columns.
    fn given_without_sign(self) -> Option<Value<'a>> {
        let closed = self.after.trim_start_matches(CLOSERS);
        let next = closed.trim_start_matches(BLANKS);
        let gap = &closed[..closed.len() - next.len()];
        let is_quoted = self.after.starts_with(['"', '\'', '\\']);
        let argument = match next.strip_prefix('.') {
            // `get("NAME").type("VALUE")`
            Some(call) if is_quoted => window(call, 16).find('(').map(|at| &call[at + 1..]),
            _ => next.strip_prefix(if is_quoted { ',' } else { '(' }).map(str::trim_start),
        };

        if let Some(text) =
            argument.filter(|it| it.trim_start_matches(['\\', 'b']).starts_with(QUOTES))
        {
            Some(Value::new(text, Layout::Colon))
        } else if let Some(text) = inserted_values(self.after) {
            Some(Value::new(text, Layout::Line { indent: 0 }))
        } else if self.name.starts_with('-') && !gap.is_empty() {
            let text = next.strip_prefix("\\\n").map_or(next, str::trim_start);
            (!text.starts_with("--")).then(|| Value::new(text, Layout::Word))
        } else if (self.indent().is_none() && !self.before.ends_with('\t'))
            || tables::is_heading(self.after)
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

    /// The span in `after` of `<NAME>VALUE</NAME>`, `<a name="NAME">VALUE</a>`,
    /// `<key>NAME</key><a>VALUE</a>` or the body of a part of a form.
    fn element(self) -> Option<Range<usize>> {
        /// Enough for an element that holds others.
        const LONGEST: usize = 2048;

        let after = window(self.after, LONGEST);
        let opening = self.before.trim_end_matches(':');
        let is_tag = window_before(opening, REACH).trim_end_matches(is_in_name).ends_with('<');
        let end_of_tag = |from: usize| {
            let length = window(&after[from..], REACH).find(['<', '>'])?;
            let end = from + length;
            (after[end..].starts_with('>') && !after[..end].ends_with('/')).then_some(end + 1)
        };
        let start = if is_tag {
            end_of_tag(0)?
        } else if self.before.ends_with('>')
            && after.starts_with("</")
            && !after.starts_with("</th")
        {
            let closed = end_of_tag(1)?;
            end_of_tag(after.len() - after[closed..].trim_start().strip_prefix('<')?.len())?
        } else if !self.is_field_value() {
            return None;
        } else if let Some(body) = ["\"\r\n\r\n", "\"\n\n"].iter().find(|it| after.starts_with(*it))
        {
            body.len()
        } else {
            end_of_tag(0)?
        };
        let inside = &after[start..];
        let closing = if is_tag { inside.find(&format!("{}>", self.name)) } else { None };
        let closing = closing.map(|at| &inside[..at]).and_then(|it| it.rfind("</"));
        let length = closing.unwrap_or_else(|| {
            let line = &inside[..super::line_length(inside)];
            // `<token>` with no closing tag may be a placeholder in a sentence.
            if is_tag && line.starts_with(' ') { 0 } else { line.find("</").unwrap_or(line.len()) }
        });
        self.secrecy.hides(&inside[..length]).then_some(start..start + length)
    }

    /// The name's column, if only bullets, quotes and the like stand before it on its line.
    pub(super) fn indent(self) -> Option<usize> {
        let before = self
            .before
            .trim_end_matches([' ', '\t', '-', '+', '*', '#', '>', '<', '|', '•', '`', '"', '\'']);
        (before.is_empty() || before.ends_with(['\n', '\r']))
            .then(|| self.before.len() - before.len())
    }

    /// Whether the name has a line to itself.
    pub(super) fn is_heading(self) -> bool {
        self.indent().is_some() && self.after.trim_start_matches(CLOSERS).starts_with(['\r', '\n'])
    }

    /// The lines under `[NAME]` in an INI or TOML file, up to the next section.
    fn section(self) -> Option<Range<usize>> {
        let before = self.before.strip_suffix('[')?;
        let body = self.after.strip_prefix(']').filter(|it| it.starts_with(['\r', '\n']))?;
        let is_section =
            (before.is_empty() || before.ends_with('\n')) && self.secrecy >= Secrecy::Secret;
        is_section.then(|| 1..1 + body[..body.find("\n[").unwrap_or(body.len())].trim_end().len())
    }

    fn is_parameter(self) -> bool {
        self.before.ends_with(['?', '&'])
            || self.before.ends_with("&amp;")
            || self.name.starts_with("--")
            || (self.name.starts_with('-') && self.indent().is_none())
    }

    /// Whether the name is itself the value of a field such as `name`.
    fn is_field_value(self) -> bool {
        let before = window_before(self.before, 80).trim_end_matches(|c| c == '/' || is_in_name(c));
        let field = before.trim_end_matches([' ', ':', '=', '"', '\'', '\\']);
        let gap = &before[field.len()..];
        let field = &field[field.trim_end_matches(is_in_name).len()..];
        (gap.contains([':', '=', '"']) || field.starts_with('-') || field == "variable")
            && (field == "variable" || Words::of(field).has_from_end(0, &NAME_FIELDS))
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

/// Whether a value says only that there is a secret, or that there is none.
fn is_keyword(word: &str) -> bool {
    let word = word.trim_end_matches([',', ';', '}', ')', '.']);
    ["true", "false", "null"].iter().any(|keyword| word.eq_ignore_ascii_case(keyword))
}
