//! What can go wrong with a database, in words that say what to do next.

use std::error::Error;
use std::path::PathBuf;
use std::{io, iter};

use rustls::pki_types::pem;
use tokio_postgres::error::SqlState;

use super::Url;
use crate::log::LogError;

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("{}", explain(.0))]
    Client(#[from] tokio_postgres::Error),
    #[error("the server has not answered in {0} s; `timeout=SECONDS` in the URL sets that limit")]
    Silent(u64),
    #[error("{0}; the commit may have gone through, but nothing may be done on it")]
    InDoubt(Box<Self>),
    #[error("cannot set up TLS: {0}")]
    Tls(#[from] rustls::Error),
    #[error("cannot read {} as PEM: {cause}", file.display())]
    Pem { file: PathBuf, cause: pem::Error },
    #[error(transparent)]
    System(#[from] io::Error),
    #[error("there is no log in this database and schema; `curbi check --log` starts one")]
    NoLog,
    #[error("its tables have version {0}; use the release that made them")]
    Version(i32),
    #[error(
        "it no longer has the chain that this process saw up to entry {0}, as after a restore or a failover, \
         so what it lost could be permitted again; import a later export, or restart this host to accept the loss"
    )]
    WentBack(u64),
    #[error("something has written to its tables without taking the log's lock")]
    Overtaken,
    #[error("the row of a hold was changed; `curbi log index` makes it anew from the chain")]
    BadHold,
    #[error(
        "it holds a chain up to entry {0}, which these files do not carry on; \
         import into a new log, such as one with `schema=NAME` in its URL"
    )]
    OtherChain(u64),
    #[error(
        "the files start after entry {0}, so earlier permits would be forgotten; \
         name the archives too, oldest first, or accept that with --without-archives"
    )]
    StartsLater(u64),
    #[error(transparent)]
    Log(#[from] LogError),
}

impl Failure {
    /// The server's code for it.
    pub(super) fn code(&self) -> Option<&SqlState> {
        match self {
            Self::Client(error) => error.code(),
            _ => None,
        }
    }

    /// The same failure, of a request that included a commit.
    pub(super) fn at_commit(self) -> Self {
        // Classes 08 and 57 are about the connection and the server. Others refuse the statement.
        let was_refused =
            self.code().is_some_and(|code| !matches!(code.code().get(..2), Some("08" | "57")));
        if was_refused { self } else { Self::InDoubt(self.into()) }
    }

    pub(super) fn about(self, url: &Url) -> LogError {
        match self {
            Self::Log(error) => error,
            other => LogError::Database { url: url.name.clone(), cause: other.to_string() },
        }
    }
}

fn explain(error: &tokio_postgres::Error) -> String {
    let said = error.as_db_error().map_or_else(|| causes(error), |error| error.message().into());
    // The client tells its own errors apart only by their words.
    let next_step = match error.code() {
        Some(&SqlState::INSUFFICIENT_PRIVILEGE) => "; use a role that has this right, or grant it",
        Some(&SqlState::READ_ONLY_SQL_TRANSACTION) => "; use the primary, as a role that may write",
        Some(&SqlState::LOCK_NOT_AVAILABLE) => "; another writer or an import holds the log",
        Some(&SqlState::INVALID_PASSWORD) => "; check PGPASSWORD",
        None if said.contains("password missing") => "; set PGPASSWORD",
        None if said.contains("UnknownIssuer") => {
            "; name its authority's certificate with `sslrootcert=FILE` in the URL"
        }
        None if said.contains("does not support TLS") => {
            "; turn it on there, or on a network that you trust, put `sslmode=disable` in the URL"
        }
        _ => "",
    };
    said + next_step
}

/// An error with all that led to it.
pub(super) fn causes(error: &dyn Error) -> String {
    let chain = iter::successors(Some(error), |&error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
