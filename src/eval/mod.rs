//! Tests a decision model on labelled cases.
