//! Reads data files as people save them.
