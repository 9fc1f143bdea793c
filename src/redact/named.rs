//! Values that text gives a secret name, in whatever syntax: a setting, an option, an element, a
//! call, a table or a sentence.

use std::ops::Range;

use super::edits::Edits;
use super::mention::{Mention, REACH};
use super::names::{Names, Secrecy};
use super::values::{Layout, Value};
use super::{assignments, blocks, first_word, prose, tables, window, window_before};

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
        if let Some(value) = assignments::value(mention) {
            search.hide_value(value, secrecy);
        } else if span.end >= search.hidden_to {
            if let Some(span) = blocks::element(mention).or_else(|| blocks::section(mention)) {
                search.hide_in(after, span);
            } else {
                search.hide_in(text, prose::earlier(mention).unwrap_or_default());
                prose::find(mention, |span| search.hide_in(after, span));
            }
        }
    }
}

struct Search<'a> {
    text: &'a str,
    edits: &'a mut Edits,
    /// The end of the furthest value hidden so far.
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
        } else if secrecy.hides(plain) && !is_keyword(value) {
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
            // An option's dashes are part of its name.
            let start = self.text[..at].strip_suffix("--").map_or(at, str::len);
            let (before, rest) = self.text.split_at(start);
            let (name, after) = rest.split_at(at - start + length);
            assignments::value(Mention { before, name, after, ..mention })
        });
        if let Some(value) = value {
            self.hide_value(value, mention.secrecy);
        }
    }
}

/// Whether a value says only that there is a secret, or that there is none.
fn is_keyword(value: Value<'_>) -> bool {
    let word = first_word(value.text);
    let may_be_phrase = value.has_spaces && value.text[word.len()..].starts_with(' ');
    let word = word.trim_end_matches([',', ';', '}', ')', '.']);
    !may_be_phrase && ["true", "false", "null"].iter().any(|it| word.eq_ignore_ascii_case(it))
}
