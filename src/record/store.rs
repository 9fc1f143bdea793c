//! The one buffer that an exchange's records share, so that a record costs no allocation.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::draft::{BodyDigest, Details, Draft, Header, Stated};
use super::{Provider, Record, Shape};
use crate::json::Json;

pub(super) struct Store {
    pub(super) shape: Shape,
    pub(super) provider: Provider,
    pub(super) model: Span,
    pub(super) model_echo: Option<Span>,
    pub(super) request: BodyDigest,
    pub(super) response: BodyDigest,
    pub(super) received_at: Option<Span>,
    text: String,
    /// For each record its options, then any other text that its answer has.
    names: Vec<Span>,
    probabilities: Vec<Probability>,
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
    pub(super) selected: Option<Name>,
    pub(super) details: Details,
}

/// A position in the store's names.
#[derive(Clone, Copy)]
pub(super) struct Name(u32);

/// One member of a record's `probabilities`.
#[derive(Clone, Copy)]
pub(super) struct Probability {
    pub(super) key: Name,
    /// The value's text form, if it is not a number.
    pub(super) other: Name,
    /// NaN, which JSON cannot give, if the value is not a number.
    number: f64,
}

impl Probability {
    #[inline]
    pub(super) fn number(self) -> Option<f64> {
        (!self.number.is_nan()).then_some(self.number)
    }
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

    #[inline]
    pub(super) fn len(self) -> usize {
        self.range().len()
    }

    /// Where `name` stands among these names, if it is one of them.
    #[inline]
    pub(super) fn position(self, name: Name) -> Option<u32> {
        (name.0 < self.end).then(|| name.0.wrapping_sub(self.start))
    }
}

#[inline]
#[expect(clippy::cast_possible_truncation, reason = "the parser's limit keeps offsets under 2³²")]
fn narrow(offset: usize) -> u32 {
    offset as u32
}

impl Store {
    #[inline]
    pub(super) fn text(&self, span: Span) -> &str {
        self.text.get(span.range()).unwrap_or_default()
    }

    /// The same without the checks that make it a `str`.
    #[inline]
    pub(super) fn bytes(&self, span: Span) -> &[u8] {
        self.text.as_bytes().get(span.range()).unwrap_or_default()
    }

    #[inline]
    pub(super) fn name(&self, name: Name) -> Span {
        self.names.get(name.0 as usize).copied().unwrap_or(Span { start: 0, end: 0 })
    }

    #[inline]
    pub(super) fn names(&self, span: Span) -> &[Span] {
        self.names.get(span.range()).unwrap_or_default()
    }

    #[inline]
    pub(super) fn probabilities(&self, span: Span) -> &[Probability] {
        self.probabilities.get(span.range()).unwrap_or_default()
    }

    #[inline]
    fn add_name(&mut self, name: &str) -> Name {
        self.names.push(append(&mut self.text, name));
        Name(narrow(self.names.len() - 1))
    }

    /// The name of the option that equals `key`, or else a new one.
    #[inline(always)]
    fn name_for(&mut self, key: &str, likely: usize, draft: &Draft<'_>, options: Span) -> Name {
        match draft.options.position(key, likely) {
            Some(position) => Name(options.start + narrow(position)),
            None => self.add_name(key),
        }
    }
}

#[inline]
fn append(text: &mut String, piece: &str) -> Span {
    let start = text.len();
    text.push_str(piece);
    Span::new(start..text.len())
}

/// Collects one exchange's drafts, and turns them into records.
pub(crate) struct Builder {
    store: Store,
    answers: SmallVec<[Answer; 1]>,
}

impl Builder {
    /// Prepares for this many `questions`.
    #[inline(always)]
    pub(crate) fn new(header: Header<'_>, questions: usize) -> Self {
        // Enough for usual questions, and harmless when a body claims millions.
        let usual = questions.min(1024);
        let mut text = String::with_capacity(128 + 48 * usual);
        let store = Store {
            shape: header.shape,
            provider: header.provider,
            model: append(&mut text, header.model),
            model_echo: header.model_echo.map(|echo| append(&mut text, echo)),
            request: header.request,
            response: header.response,
            received_at: header.received_at.map(|time| append(&mut text, time)),
            text,
            names: Vec::with_capacity(8 + 4 * usual),
            probabilities: Vec::with_capacity(8 + 4 * usual),
        };
        Self { store, answers: SmallVec::with_capacity(usual) }
    }

    pub(crate) fn push(&mut self, draft: &Draft<'_>) {
        let store = &mut self.store;
        let question_id = append(&mut store.text, draft.question_id);
        let first_name = store.names.len();
        store.names.extend(draft.options.names().iter().map(|name| append(&mut store.text, name)));
        let options = Span::new(first_name..store.names.len());

        let first_probability = store.probabilities.len();
        let mut likely_selected = 0;
        store.probabilities.reserve(draft.probabilities.len());
        for (index, &(key, ref given)) in draft.probabilities.iter().enumerate() {
            let key = store.name_for(key, index, draft, options);
            let (number, other) = match *given {
                Stated::Number(number) => (number, key),
                Stated::Other(value) => (f64::NAN, store.add_name(&value.to_text())),
            };
            if number > 0.5 {
                likely_selected = options.position(key).unwrap_or_default() as usize;
            }
            store.probabilities.push(Probability { key, other, number });
        }
        self.answers.push(Answer {
            question_id,
            options,
            probabilities: draft
                .has_probabilities
                .then(|| Span::new(first_probability..store.probabilities.len())),
            selected: draft
                .selected
                .map(|name| store.name_for(name, likely_selected, draft, options)),
            details: draft.details,
        });
    }

    #[inline(always)]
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
