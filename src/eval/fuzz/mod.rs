//! Metamorphic testing: each case is changed in ways that should not change its answer, or should
//! in a known way, and the two answers are compared. No label is needed.

mod apply;
pub(super) mod findings;
pub(super) mod generate;
mod judge;
pub(super) mod pair;
pub(super) mod paraphrase;
mod random;
pub(super) mod run;
pub(super) mod step;
pub(super) mod stored;
mod summary;
mod view;
