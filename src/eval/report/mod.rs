//! The report of a run, and how it is read and shown.

mod layout;
mod model;
mod stored;
mod view;

pub use model::Report;
