//! Values that text gives a secret name, in whatever syntax: a setting, an option, an element, a
//! call, a table or a sentence.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::edits::Edits;
use super::mention::{Mention, REACH};
use super::names::{Names, Secrecy};
use super::values::{Layout, Value};
use super::{assignments, blocks, directives, first_word, prose, tables, window, window_before};

pub(super) fn find(text: &str, names: &Names, edits: &mut Edits) {
    let mut search = Search { text, edits, hidden_to: 0, ahead: BinaryHeap::new() };
    let mut tables_end = 0;
    let mentions = names.find(text).map(|(span, secrecy)| {
        let (before, name, after) = (&text[..span.start], &text[span.clone()], &text[span.end..]);
        let mention = Mention { before, name, after, secrecy };
        (mention, assignments::value(mention).filter(|_| secrecy != Secrecy::SignIn))
    });
    let mut mentions = mentions.peekable();
    while let Some((mention @ Mention { before, after, secrecy, .. }, value)) = mentions.next() {
        let end = text.len() - after.len();
        search.move_to(end);
        if secrecy != Secrecy::SignIn && before.len() >= tables_end {
            tables_end = tables::hide_columns(text, before.len(), names, search.edits);
        }
        search.paired_value(mention);
        if let Some(value) = value {
            search.hide_value(value, secrecy);
        } else if end + REACH < search.hidden_to {
            // It is deep inside another value, and its own is hidden with it.
        } else if let Some(span) = blocks::element(mention).or_else(|| blocks::section(mention)) {
            search.hide_in(after, span);
        } else if end >= search.hidden_to {
            let next = mentions.peek().filter(|(_, value)| value.is_none()).map(|it| it.0);
            search.hide_in(after, directives::value(mention).unwrap_or_default());
            search.hide_in(text, prose::earlier(mention).unwrap_or_default());
            prose::find(mention, next, |span| search.hide_in(after, span));
        }
    }
}

struct Search<'a> {
    text: &'a str,
    edits: &'a mut Edits,
    /// The furthest end of the hidden values that start before the current name's end.
    hidden_to: usize,
    /// The start and end of each that starts further on. Another secret may stand before it.
    ahead: BinaryHeap<Reverse<(usize, usize)>>,
}

impl Search<'_> {
    fn move_to(&mut self, at: usize) {
        while let Some(&Reverse((start, end))) = self.ahead.peek()
            && start <= at
        {
            self.hidden_to = self.hidden_to.max(end);
            self.ahead.pop();
        }
    }

    /// Hides `span` of `rest`, which is the text from some place on.
    fn hide_in(&mut self, rest: &str, span: Range<usize>) {
        if !span.is_empty() {
            let start = self.text.len() - rest.len();
            self.ahead.push(Reverse((start + span.start, start + span.end)));
            self.edits.hide(start + span.start..start + span.end);
        }
    }

    fn hide_value(&mut self, value: Value<'_>, secrecy: Secrecy) {
        let plain = || first_word(value.text).split([',', ';', '&', '}', ')']).next();
        let is_secret =
            || secrecy >= Secrecy::Secret || plain().is_some_and(|it| secrecy.hides(it));
        // A here-document goes on below the value in which it opens.
        let overhang = if value.text.starts_with("<<") { REACH } else { 0 };
        if let Some(inside) = value.quoted() {
            if secrecy > Secrecy::Ambiguous || secrecy.hides(&value.text[inside.clone()]) {
                self.hide_in(value.text, inside);
            }
        } else if self.text.len() - value.text.len() + overhang < self.hidden_to {
            // It ends with the value that it is part of. Reading that again would be quadratic.
        } else if is_secret() && !is_keyword(value) {
            let layout = if secrecy == Secrecy::Ambiguous { Layout::Word } else { value.layout };
            self.hide_in(value.text, 0..Value { layout, ..value }.length());
        }
    }

    /// `name: TOKEN` with `value: …` below it, or `<input value="…" type="password">`.
    fn paired_value(&mut self, mention: Mention<'_>) {
        if mention.secrecy <= Secrecy::Ambiguous || !mention.is_field_value() {
            return;
        }
        let earlier = window_before(mention.before, REACH);
        let same_item = earlier.rfind(['<', '{']).filter(|at| !earlier[*at..].contains(['>', '}']));
        let start = mention.before.len() - same_item.map_or(0, |at| earlier.len() - at);
        let nearby = window(&self.text[start..], 2 * REACH).to_ascii_lowercase();
        let fields = ["value", "default", "content"].iter().filter(|it| nearby.contains(*it));
        let fields = fields.flat_map(|it| nearby.match_indices(it));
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
