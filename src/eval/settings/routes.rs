//! A contract's `policy`: what to do with one answer, by its confidence.

use serde::{Deserialize, Serialize};

use super::scalars::{NonEmpty, Probability};
use super::section::{Read, Section, at};
use crate::word::words;

words! {
    /// What a route does with an answer.
    pub(crate) enum RouteAction {
        Accept = "accept",
        Abstain = "abstain",
        Fallback = "fallback",
        HumanReview = "human_review",
    }
}

/// By falling confidence. The last has no threshold, so every answer gets one.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Routes {
    pub(crate) routes: Vec<Route>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Route {
    #[serde(rename(serialize = "confidence_gte"))]
    when: Option<When>,
    pub(crate) action: RouteAction,
    pub(crate) backend: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields, into = "f64")]
struct When {
    confidence_gte: Probability,
}

impl From<When> for f64 {
    fn from(when: When) -> Self {
        *when.confidence_gte
    }
}

impl Routes {
    pub(crate) fn read(section: &mut Section, is_backend: impl Fn(&str) -> bool) -> Read<Self> {
        let NonEmpty::<Route>(routes) = section.required("routes")?;
        for (index, Route { action, backend, .. }) in routes.iter().enumerate() {
            let fault = |fault| Err(at(format!("routes[{index}].backend"), fault));
            if backend.is_some() != (*action == RouteAction::Fallback) {
                return fault("a fallback needs one, and no other action takes one");
            } else if !backend.as_deref().is_none_or(&is_backend) {
                return fault("is not one of the backends");
            }
        }
        let thresholds: Vec<f64> =
            routes.iter().map_while(|r| r.when.clone().map(f64::from)).collect();
        if thresholds.len() != routes.len() - 1 {
            return Err(at("routes", "the last route, and only it, must have no `when`"));
        }
        if !thresholds.is_sorted_by(|earlier, later| earlier > later) {
            return Err(at("routes", "each confidence_gte must be under the one before"));
        }
        Ok(Self { routes })
    }

    /// The index of the first route that an answer with this `confidence` reaches.
    pub(crate) fn position(&self, confidence: f64) -> usize {
        let is_above = |when: &When| *when.confidence_gte > confidence;
        self.routes.partition_point(|route| route.when.as_ref().is_some_and(is_above))
    }
}
