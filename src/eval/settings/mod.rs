//! What a contract says, as plain data. Nothing here calls, measures or judges.

pub(super) mod backend;
pub(super) mod endpoint;
pub(crate) mod evaluation;
pub(super) mod gates;
pub(super) mod paraphrase;
pub(super) mod properties;
pub(super) mod routes;
pub(super) mod scalars;
pub(super) mod section;
pub(super) mod tree;
