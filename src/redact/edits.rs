//! Replacements, gathered in any order and applied in one pass.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;

use super::MARKER;

#[derive(Default)]
pub(super) struct Edits(Vec<(Range<usize>, Cow<'static, str>)>);

impl Edits {
    pub(super) fn hide(&mut self, span: Range<usize>) {
        match self.0.last_mut() {
            // A long run of digits can hold a card at every offset; it need not cost an edit each.
            Some((last, _)) if last.contains(&span.start) => last.end = last.end.max(span.end),
            _ => self.replace(span, MARKER),
        }
    }

    pub(super) fn replace(&mut self, span: Range<usize>, with: impl Into<Cow<'static, str>>) {
        if !span.is_empty() {
            self.0.push((span, with.into()));
        }
    }

    pub(super) fn into_spans(self) -> impl Iterator<Item = Range<usize>> {
        self.0.into_iter().map(|(span, _)| span)
    }

    /// Spans that overlap become one, and take the replacement of the first and widest. Of two
    /// that are the same, the later wins.
    pub(super) fn apply(mut self, text: &str) -> Cow<'_, str> {
        if self.0.is_empty() {
            return Cow::Borrowed(text);
        }
        self.0.sort_by_key(|(span, _)| (span.start, Reverse(span.end)));
        let mut edited = String::with_capacity(text.len());
        let mut done = 0;
        for (span, replacement) in self.0.chunk_by(|a, b| a.0 == b.0).filter_map(<[_]>::last) {
            if span.start >= done {
                edited.push_str(&text[done..span.start]);
                edited.push_str(replacement);
            }
            done = done.max(span.end);
        }
        edited.push_str(&text[done..]);
        Cow::Owned(edited)
    }
}
