//! The span of a verdict. A subscriber serves a whole process, so this test has one to itself.

#![cfg(feature = "tracing")]

#[path = "../gate/shop.rs"]
mod shop;
#[path = "../support/mod.rs"]
mod support;

use std::fmt::{Debug, Write};
use std::sync::{Arc, Mutex};

use serde_json::json;
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

use crate::shop::{exchange, gate, refund, sure};

/// Writes down every field of every span.
struct Notes(Arc<Mutex<String>>);

impl Subscriber for Notes {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        span.record(&mut |field: &Field, value: &dyn Debug| {
            write!(self.0.lock().unwrap(), "{field}={value:?} ").unwrap();
        });
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &Event<'_>) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

#[test]
fn a_span_has_the_operation_the_reasons_and_the_receipts_and_nothing_else() {
    let notes = Arc::<Mutex<String>>::default();
    tracing::subscriber::set_global_default(Notes(Arc::clone(&notes))).unwrap();
    let verdict = refund(&gate(&json!({})), &[exchange(&sure().yes_or_no("fraud", 0.3), 0)]);
    let receipts: Vec<_> =
        verdict.ruling().receipts().map(|receipt| receipt.digest().to_string()).collect();
    let expected = format!(
        r#"operation="refund" next="ask_person" reasons=below_threshold receipts={} "#,
        receipts.join(",")
    );
    assert_eq!(*notes.lock().unwrap(), expected);
}
