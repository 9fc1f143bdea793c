//! The example's refund, for ever new orders, as the benchmarks of both stores log it.

use std::process;
use std::sync::atomic::{AtomicU64, Ordering};

use curbi_decisions::log::{Log, Pending};
use curbi_decisions::{Body, Exchange, Gate, Provider, SimpleAction};
use time::macros::datetime;

pub const POLICY: &str = include_str!("../../examples/refund/policy.json");
pub const REQUEST: &str = include_str!("../../examples/refund/request.json");
pub const ARGUMENTS: &str = include_str!("../../examples/refund/arguments.json");
pub const SURE: &str = include_str!("../../examples/refund/sure.json");

/// An order that is new in any process, and nowhere near the last one in the index.
pub fn new_subject() -> String {
    static ORDERS: AtomicU64 = AtomicU64::new(0);
    let order = u64::from(process::id()) << 32 | ORDERS.fetch_add(1, Ordering::Relaxed);
    format!("{:016x}", order.wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

pub fn refund(subject: &str) -> SimpleAction {
    SimpleAction::new("billing.refund", subject).with_arguments_json(ARGUMENTS)
}

pub fn submit(log: &Log, gate: &Gate, response: &str) -> Pending<SimpleAction> {
    let (now, subject) = (datetime!(2026-11-07 04:00 UTC), new_subject());
    let request = REQUEST.replace("A-1", &subject);
    let asked = Exchange::new(Provider::FASTINO, Body::bytes(&request), Body::bytes(response), now);
    log.authorize_async(gate, refund(&subject), &[asked], now)
}

pub fn assert_permitted(pending: Pending<SimpleAction>) {
    assert!(pending.wait().unwrap().is_permitted());
}
