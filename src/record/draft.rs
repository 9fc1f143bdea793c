//! A record while it is being read, still borrowing from the bodies.

use std::cell::OnceCell;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::{ConfidenceSource, QuestionType, Shape};
use crate::json::{Digest, Object, Value, in_member_order};
use crate::record::Provider;

/// What all the records of one exchange share.
pub(crate) struct Header<'d> {
    pub(crate) shape: Shape,
    pub(crate) provider: Provider,
    pub(crate) model: &'d str,
    pub(crate) model_echo: Option<&'d str>,
    pub(crate) request: BodyDigest,
    pub(crate) response: BodyDigest,
    pub(crate) received_at: Option<&'d str>,
}

/// A body's digest, and what it covers.
#[derive(Debug, Clone, Copy)]
pub(crate) struct BodyDigest {
    pub(crate) digest: Digest,
    /// The very bytes, rather than a parsed value's canonical form.
    pub(crate) to_bytes: bool,
}

/// One question and its answer.
pub(crate) struct Draft<'d> {
    pub(crate) question_id: &'d str,
    pub(crate) options: Options<'d>,
    pub(super) has_probabilities: bool,
    pub(super) probabilities: SmallVec<[(&'d str, Stated<'d>); 8]>,
    pub(crate) selected: Option<&'d str>,
    pub(crate) details: Details,
}

/// The members of a record that hold no text.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Details {
    pub(crate) question_type: QuestionType,
    pub(crate) refused: bool,
    pub(crate) confidence: Option<f64>,
    pub(crate) confidence_source: Option<ConfidenceSource>,
    #[expect(clippy::option_option, reason = "absent and null give different digests")]
    pub(crate) expected_level: Option<Option<f64>>,
    pub(crate) score_position: Option<f64>,
}

/// What a vendor gave as a probability. A record keeps it whatever it is, for the router to judge.
#[derive(Clone, Copy)]
pub(crate) enum Stated<'d> {
    Number(f64),
    Other(Option<Value<'d>>),
}

impl<'d> Stated<'d> {
    #[inline(always)]
    pub(crate) fn of(value: Option<Value<'d>>) -> Self {
        value.and_then(Value::as_f64).map_or(Self::Other(value), Self::Number)
    }
}

impl<'d> Draft<'d> {
    #[inline(always)]
    pub(crate) fn new(question_id: &'d str, question_type: QuestionType) -> Self {
        Self {
            question_id,
            options: Options::default(),
            has_probabilities: false,
            probabilities: SmallVec::new(),
            selected: None,
            details: Details {
                question_type,
                refused: false,
                confidence: None,
                confidence_source: None,
                expected_level: None,
                score_position: None,
            },
        }
    }

    /// Sets the probabilities, whose keys are all different.
    #[inline(always)]
    pub(crate) fn set_probabilities(
        &mut self,
        given: impl IntoIterator<Item = (&'d str, Stated<'d>)>,
    ) {
        self.probabilities.clear();
        for (key, given) in given {
            self.add_probability(key, given);
        }
        self.end_probabilities();
    }

    pub(crate) fn set_probabilities_from(&mut self, object: Object<'d>) {
        self.probabilities.reserve(object.len());
        for (key, value) in object.iter() {
            self.add_probability(key, Stated::of(Some(value)));
        }
        self.end_probabilities();
    }

    #[inline(always)]
    pub(crate) fn add_probability(&mut self, key: &'d str, given: Stated<'d>) {
        self.probabilities.push((key, given));
    }

    /// Says that the probabilities are those added, even if they are none.
    #[inline]
    pub(crate) fn end_probabilities(&mut self) {
        self.has_probabilities = true;
        in_member_order(&mut self.probabilities, |(key, _)| key);
    }

    /// The first key with the greatest number.
    pub(crate) fn peak(&self) -> Option<&'d str> {
        let numbers = self.probabilities.iter().filter_map(|&(key, given)| match given {
            Stated::Number(number) => Some((key, number)),
            Stated::Other(_) => None,
        });
        numbers.reduce(|best, next| if next.1 > best.1 { next } else { best }).map(|(key, _)| key)
    }
}

/// A question's options, in order.
#[derive(Default)]
pub(crate) struct Options<'d> {
    names: SmallVec<[&'d str; 8]>,
    /// Built only if there are many, and an answer lists them in an order of its own.
    positions: OnceCell<HashMap<&'d str, usize>>,
}

impl<'d> Options<'d> {
    /// Up to this many, a search is quicker than a table.
    const FEW: usize = 16;

    #[inline(always)]
    pub(crate) fn set(&mut self, names: impl IntoIterator<Item = &'d str>) {
        self.names.clear();
        for name in names {
            self.add(name);
        }
    }

    /// Sets the options to an object's keys, in member order.
    #[inline]
    pub(crate) fn set_keys(&mut self, object: Object<'d>) {
        self.names.reserve(object.len());
        self.names.clear();
        for (key, _) in object.iter() {
            self.add(key);
        }
        in_member_order(&mut self.names, |name| name);
    }

    #[inline(always)]
    pub(crate) fn add(&mut self, name: &'d str) {
        self.names.push(name);
        self.positions.take();
    }

    #[inline]
    pub(crate) fn names(&self) -> &[&'d str] {
        &self.names
    }

    /// Where `name` stands. Answers mostly keep the question's order, so `likely` is tried first.
    #[inline(always)]
    pub(crate) fn position(&self, name: &str, likely: usize) -> Option<usize> {
        if self.names.get(likely) == Some(&name) { Some(likely) } else { self.search(name) }
    }

    pub(crate) fn are_distinct(&self) -> bool {
        if self.names.len() > Self::FEW {
            return self.table().len() == self.names.len();
        }
        let names = self.names();
        names
            .iter()
            .zip(1..)
            .all(|(name, next)| !names.iter().skip(next).any(|other| other == name))
    }

    fn search(&self, name: &str) -> Option<usize> {
        if self.names.len() <= Self::FEW {
            return self.names.iter().position(|&option| option == name);
        }
        self.table().get(name).copied()
    }

    fn table(&self) -> &HashMap<&'d str, usize> {
        self.positions.get_or_init(|| self.names.iter().copied().zip(0..).collect())
    }
}
