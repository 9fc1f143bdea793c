//! Forking while other threads use a log.

use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

/// SQLite has locks for the whole process. A child that was forked while another thread held one
/// would wait for it for ever.
static SQLITE: RwLock<()> = RwLock::new(());

/// Keeps every log's thread out of code that a fork must not interrupt. See [`before_fork`].
#[derive(Debug)]
#[must_use = "keep it until the fork is done"]
pub struct ForkGuard(#[expect(dead_code, reason = "it is held")] RwLockWriteGuard<'static, ()>);

/// For a host that forks while other threads may be logging: call it just before, and drop the guard
/// just after, in both processes. A host whose logs are idle when it forks needs nothing.
pub fn before_fork() -> ForkGuard {
    ForkGuard(SQLITE.write().unwrap_or_else(PoisonError::into_inner))
}

/// Makes a fork wait. A thread must not hold two of these.
pub(super) fn delay() -> RwLockReadGuard<'static, ()> {
    SQLITE.read().unwrap_or_else(PoisonError::into_inner)
}
