//! How to run an evaluation.

use super::settings::properties::PropertyName;
use crate::word::words;

words! {
    /// What a run checks.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Mode {
        /// The gates on labelled cases.
        #[default]
        Test = "test",
        /// The properties.
        Fuzz = "fuzz",
        /// Both.
        All = "all",
    }
}

/// How to run. What is `None` here is as the contract has it.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// What to check.
    pub mode: Mode,
    /// The properties to run; if empty, all that are enabled.
    pub properties: Vec<PropertyName>,
    /// What the properties' random choices follow from.
    pub seed: Option<u64>,
    /// Whether to look for the simplest form of each failing pair, at the cost of more calls.
    pub minimize: Option<bool>,
    /// How many calls may be under way at once, from 1 to 256.
    pub max_concurrency: Option<usize>,
    /// Whether to ask without checking the backend's health first.
    pub skip_healthcheck: bool,
}
