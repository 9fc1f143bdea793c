//! The question that a model answers, and its labels. Everywhere else a label is its index here.

use std::ops::{Deref, Index};

use compact_str::CompactString;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

use crate::text::{did_you_mean, nearest};
use crate::word::words;

/// A number for each label, in the labels' order.
pub(crate) type Probabilities = SmallVec<[f64; 4]>;

words! {
    /// The kind of question.
    pub(crate) enum DecisionType {
        /// One of several options.
        Choice = "choice",
        /// Yes or no. The first label is the positive one.
        Noul = "noul",
        /// A level on a scale, lowest first.
        Score = "score",
    }
}

/// The question that a contract is about.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DecisionSpec {
    pub(crate) name: String,
    #[serde(rename = "type")]
    pub(crate) kind: DecisionType,
    pub(crate) labels: Labels,
}

impl DecisionSpec {
    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its labels, in the contract's order.
    pub fn labels(&self) -> impl ExactSizeIterator<Item = &str> {
        self.labels.iter()
    }

    /// The heading of what `command` has to say about it.
    pub(crate) fn title(&self, command: &str) -> String {
        format!("{command} · {} ({})", self.name, self.kind)
    }

    /// Numbers about one decision say nothing about another.
    pub(crate) fn check_same(&self, other: &Self) -> Result<(), String> {
        if self == other { Ok(()) } else { Err(format!("is about {self}, not {other}")) }
    }
}

impl std::fmt::Display for DecisionSpec {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} ({}: {})", self.name, self.kind, self.labels.iter().format(", "))
    }
}

/// Two or more distinct labels, in order.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub(crate) struct Labels(IndexSet<CompactString, RandomState>);

impl Labels {
    pub(crate) fn new<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> Result<Self, String> {
        let mut labels = IndexSet::default();
        for name in names {
            if !labels.insert(CompactString::new(&name)) {
                return Err(format!("has the label {:?} twice", name.as_ref()));
            }
        }
        if labels.len() < 2 { Err("needs 2 or more labels".into()) } else { Ok(Self(labels)) }
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.0.iter().map(CompactString::as_str)
    }

    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        self.0.get_index_of(name)
    }

    /// The index of `name`, or a message that says what it might have been.
    pub(crate) fn find(&self, name: &str) -> Result<usize, String> {
        self.position(name).ok_or_else(|| {
            let more = if self.len() > 10 { ", …" } else { "" };
            let (known, hint) = (self.iter().take(10), did_you_mean(nearest(name, self.iter())));
            format!("{name:?} is not one of the labels ({}{more}){hint}", known.format(", "))
        })
    }

    /// Puts numbers given by label in the labels' order. Each label must have exactly one.
    pub(crate) fn arrange<T: Deref<Target = str>>(
        &self,
        entries: impl IntoIterator<Item = (T, f64)>,
    ) -> Result<Probabilities, String> {
        // JSON has no NaN, so it can mark the labels not yet seen.
        let mut numbers: Probabilities = smallvec![f64::NAN; self.len()];
        for (at, (name, number)) in entries.into_iter().enumerate() {
            let in_place = self.0.get_index(at).is_some_and(|label| **label == *name);
            let index = if in_place { at } else { self.find(&name)? };
            if !std::mem::replace(&mut numbers[index], number).is_nan() {
                return Err(format!("{:?} has two probabilities", &*name));
            }
        }
        match numbers.iter().position(|number| number.is_nan()) {
            Some(missing) => Err(format!("{:?} has no probability", &self[missing])),
            None => Ok(numbers),
        }
    }
}

impl PartialEq for Labels {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl Index<usize> for Labels {
    type Output = str;

    fn index(&self, index: usize) -> &str {
        &self.0[index]
    }
}

impl TryFrom<Vec<String>> for Labels {
    type Error = String;

    fn try_from(names: Vec<String>) -> Result<Self, String> {
        Self::new(names)
    }
}
