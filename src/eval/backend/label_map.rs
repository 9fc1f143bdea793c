//! A backend's own names for the contract's labels.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use super::Request;
use crate::eval::decision::{Decision, Labels};
use crate::eval::error::CallError;
use crate::eval::settings::{self, Read, Section};

/// From the backend's label to the contract's, one to one. Other labels pass unchanged.
#[derive(Debug, Clone, Serialize)]
pub(super) struct LabelMap(BTreeMap<String, String>);

impl LabelMap {
    pub(super) fn read(section: &mut Section, decision: &Decision) -> Read<Self> {
        let known = |label: String| decision.labels.find(&label).map(|_| label);
        let map = settings::mapping(settings::checked(settings::label, known));
        let rule = "must not map two labels to one";
        let map = settings::such_that(map, |map| map.values().all_unique(), rule);
        section.or("label_map", BTreeMap::new(), map).map(Self)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The request's labels, as the backend knows them.
    pub(super) fn sent<'a>(&'a self, request: &Request<'a>) -> Vec<&'a str> {
        let theirs = |ours| self.0.iter().find(|(_, label)| *label == ours);
        request.labels().map(|ours| theirs(ours).map_or(ours, |(theirs, _)| theirs)).collect()
    }

    /// Puts a reply's numbers in the order of the request's labels.
    pub(super) fn arrange<'a>(
        &'a self,
        request: &Request<'_>,
        numbers: impl IntoIterator<Item = (&'a str, f64)>,
    ) -> Result<Vec<f64>, CallError> {
        let ours = |theirs| self.0.get(theirs).map_or(theirs, String::as_str);
        Labels::new(request.labels())
            .and_then(|shown| shown.arrange(numbers.into_iter().map(|(name, p)| (ours(name), p))))
            .map(|numbers| numbers.to_vec())
            .map_err(CallError::invalid)
    }
}
