//! A log in PostgreSQL: the same lines as in a file, each in a row, with their marks and holds.
//!
//! Nothing outlasts a transaction, be it a lock, a setting or a prepared statement. So a pooler may
//! stand in between, and a connection may be dropped at any time.

mod connection;
mod failure;
mod load;
mod read;
mod store;
mod tables;
mod tls;
mod url;

pub(super) use load::rebuild_index;
pub use load::{Imported, MissingArchives};
pub(super) use read::source;
pub(super) use store::PostgresStore;
pub(super) use url::Url;
