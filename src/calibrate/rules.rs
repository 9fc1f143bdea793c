//! Which answers count: the router says whether one acts, and `operations` says for what.

use std::sync::Arc;

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use serde_json::json;
use smol_str::SmolStr;

use crate::json::{Digest, Document};
use crate::policy::{Decision, Pin};
use crate::record::{Binding, Builder, Draft, Given, Header, Provider, QuestionType, Shape};
use crate::route::{Outcome, route_answers};

/// Without a policy any option is allowed, so the router is shown the selected one by this name.
const ANY: &str = "selected";

#[derive(Debug)]
pub(super) struct Rules {
    /// The policy's decision, if there is a policy.
    pub(super) decision: Option<Arc<Decision>>,
    /// That decision at the lowest threshold, and without pin, consensus and calibration.
    open: Arc<Decision>,
    operations: IndexSet<SmolStr, RandomState>,
    groups: IndexMap<SmolStr, usize, RandomState>,
}

impl Rules {
    pub(super) fn new(decision: Option<&Arc<Decision>>) -> Self {
        let (allowed, min_margin) = decision.map_or((vec![ANY], 0.0), |decision| {
            (decision.allowed.iter().map(SmolStr::as_str).collect(), decision.min_margin)
        });
        let open =
            json!({"allowed": allowed, "act_at": f64::MIN_POSITIVE, "min_margin": min_margin});
        #[expect(clippy::expect_used, reason = "these members come from a compiled decision")]
        let open = Document::parse(open.to_string().as_bytes())
            .ok()
            .and_then(|open| Decision::compile("", open.root()).ok())
            .expect("members of a compiled decision compile");

        let mut operations = IndexSet::default();
        let groups = (decision.iter().flat_map(|decision| &decision.operations))
            .map(|(option, operation)| {
                (option.clone(), operations.insert_full(operation.clone()).0)
            })
            .collect();
        Self { decision: decision.cloned(), open: Arc::new(open), operations, groups }
    }

    /// The options that the policy allows; none without a policy.
    pub(super) fn allowed(&self) -> impl Iterator<Item = &str> + Clone {
        self.decision.iter().flat_map(|decision| &decision.allowed).map(SmolStr::as_str)
    }

    pub(super) fn pins(&self) -> &[Pin] {
        self.decision.as_ref().map_or(&[], |decision| &decision.pins)
    }

    /// One for each operation, or a single one if there are no operations.
    pub(super) fn groups(&self) -> usize {
        self.operations.len().max(1)
    }

    pub(super) fn operation(&self, group: usize) -> Option<&str> {
        self.operations.get_index(group).map(SmolStr::as_str)
    }

    pub(super) fn group_of(&self, option: &str) -> Option<usize> {
        if self.groups.is_empty() { Some(0) } else { self.groups.get(option).copied() }
    }

    /// Whether the router acts on `selected` at some threshold. The options are all different.
    pub(super) fn acts(&self, options: &[&str], probabilities: &[f64], selected: &str) -> bool {
        let shown = |option| match &self.decision {
            None if option == selected => ANY,
            None if option == ANY => selected,
            _ => option,
        };
        let mut draft = Draft::new("", QuestionType::Choice);
        let options = options.iter().copied().map(shown);
        draft.options.set(options.clone());
        draft.set_probabilities(options.zip(probabilities.iter().copied().map(Given::Number)));
        draft.selected = Some(shown(selected));

        let unbound = Binding { digest: Digest::from([0; 32]), to_bytes: false };
        let header = Header {
            shape: Shape::Systemone,
            provider: Provider::TYPESAFE,
            model: "",
            model_echo: None,
            request: unbound,
            response: unbound,
            received_at: None,
        };
        Builder::single(header, &draft).is_some_and(|record| {
            route_answers(&self.open, &[&record], None).outcome() == Outcome::Act
        })
    }
}
