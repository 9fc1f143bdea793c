//! What exists only because DecGuard is written in Python: how that spells numbers, strings and
//! JSON, and what it takes for whitespace. The two tools read each other's files.

pub(crate) mod json_text;
pub(crate) mod scalar;
pub(crate) mod spelling;
pub(crate) mod text;
