//! The pages of `curbi eval`: a document's outline, with plots and its worst cases added.

mod frame;
mod pages;

pub use pages::{check, diff, report};
