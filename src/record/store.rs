//! The one buffer that an exchange's records share, so that a record costs no allocation.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::draft::{Binding, Details, Draft, Given, Header};
use super::{Provider, Record, Shape};
use crate::json::Json;

pub(crate) struct Store {
    pub(super) shape: Shape,
    pub(super) provider: Provider,
    pub(super) model: Span,
    pub(super) model_echo: Option<Span>,
    pub(super) request: Binding,
    pub(super) response: Binding,
    pub(super) received_at: Option<Span>,
    text: String,
    options: SmallVec<[Span; 4]>,
    shares: SmallVec<[Share; 4]>,
}

/// A part of one of the store's lists.
#[derive(Clone, Copy)]
pub(super) struct Span {
    start: u32,
    end: u32,
}

/// One record's own members.
#[derive(Clone, Copy)]
pub(super) struct Answer {
    pub(super) question_id: Span,
    pub(super) options: Span,
    pub(super) probabilities: Option<Span>,
    pub(super) selected: Option<Span>,
    /// Where `selected` stands among the options, if it is one.
    pub(super) selected_option: Option<u32>,
    pub(super) details: Details,
}

/// One member of a record's `probabilities`.
#[derive(Clone, Copy)]
pub(super) struct Share {
    pub(super) key: Span,
    /// Where the key stands among the options, if it is one.
    pub(super) option: Option<u32>,
    pub(super) amount: Amount,
}

#[derive(Clone, Copy)]
pub(super) enum Amount {
    Number(f64),
    /// The text form of anything else.
    Other(Span),
}

impl Span {
    #[inline]
    fn new(range: Range<usize>) -> Self {
        Self { start: narrow(range.start), end: narrow(range.end) }
    }

    #[inline]
    fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// The limit on a body keeps every offset far below 2³².
#[inline]
fn narrow(offset: usize) -> u32 {
    u32::try_from(offset).unwrap_or(u32::MAX)
}

impl Store {
    #[inline]
    pub(super) fn text(&self, span: Span) -> &str {
        self.text.get(span.range()).unwrap_or_default()
    }

    #[inline]
    pub(super) fn options(&self, span: Span) -> &[Span] {
        self.options.get(span.range()).unwrap_or_default()
    }

    #[inline]
    pub(super) fn shares(&self, span: Span) -> &[Share] {
        self.shares.get(span.range()).unwrap_or_default()
    }
}

/// Collects one exchange's drafts, and turns them into records.
pub(crate) struct Builder {
    store: Store,
    answers: SmallVec<[Answer; 1]>,
}

#[inline]
fn append(text: &mut String, piece: &str) -> Span {
    let start = text.len();
    text.push_str(piece);
    Span::new(start..text.len())
}

impl Builder {
    /// Prepares for this many `questions`.
    #[inline]
    pub(crate) fn new(header: Header<'_>, questions: usize) -> Self {
        // Enough for a usual question, and harmless when a body claims millions.
        let usual = questions.min(1024);
        let mut text = String::with_capacity(128 + 64 * usual);
        let store = Store {
            shape: header.shape,
            provider: header.provider,
            model: append(&mut text, header.model),
            model_echo: header.model_echo.map(|echo| append(&mut text, echo)),
            request: header.request,
            response: header.response,
            received_at: header.received_at.map(|time| append(&mut text, time)),
            text,
            options: SmallVec::with_capacity(4 * usual),
            shares: SmallVec::with_capacity(4 * usual),
        };
        Self { store, answers: SmallVec::with_capacity(usual) }
    }

    pub(crate) fn push(&mut self, draft: &Draft<'_>) {
        let Store { text, options, shares, .. } = &mut self.store;
        let first_option = options.len();
        options.extend(draft.options.names().iter().map(|name| append(text, name)));

        // A key that is an option shares that option's text.
        let place = |text: &mut String, key: &str, likely: usize| {
            let option = draft.options.position(key, likely);
            let shared = option.and_then(|option| options.get(first_option + option).copied());
            (shared.unwrap_or_else(|| append(text, key)), option.map(narrow))
        };
        let mut selected_at = 0;
        let probabilities = draft.probabilities.as_ref().map(|given| {
            let first_share = shares.len();
            shares.extend(given.iter().enumerate().map(|(index, &(name, given))| {
                let (key, option) = place(text, name, index);
                let amount = match given {
                    Given::Number(number) => Amount::Number(number),
                    Given::Other(value) => Amount::Other(append(text, &value.to_text())),
                };
                // The selected option is nearly always the one with more than half.
                if matches!(amount, Amount::Number(0.5..)) {
                    selected_at = option.unwrap_or_default() as usize;
                }
                Share { key, option, amount }
            }));
            Span::new(first_share..shares.len())
        });
        let selected = draft.selected.map(|name| place(text, name, selected_at));
        self.answers.push(Answer {
            question_id: append(text, draft.question_id),
            options: Span::new(first_option..options.len()),
            probabilities,
            selected: selected.map(|(name, _)| name),
            selected_option: selected.and_then(|(_, option)| option),
            details: draft.details,
        });
    }

    #[inline]
    pub(crate) fn finish(self) -> Vec<Record> {
        let stores = std::iter::repeat_n(Arc::new(self.store), self.answers.len());
        stores.zip(&self.answers).map(|(store, &answer)| Record { store, answer }).collect()
    }

    /// The record of an exchange with one question.
    pub(crate) fn single(header: Header<'_>, draft: &Draft<'_>) -> Option<Record> {
        let mut builder = Self::new(header, 1);
        builder.push(draft);
        let answer = builder.answers.pop()?;
        Some(Record { store: Arc::new(builder.store), answer })
    }
}
