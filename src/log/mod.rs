//! A receipt log that survives crashes and shows tampering.
