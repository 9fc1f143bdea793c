//! Removes secrets from JSON before it leaves the host.
