//! The router lets a response add a version to the pinned name. Under a certificate it may not:
//! nobody measured that version, or its name would be the pin's `echo`.

use crate::policy::{Decision, Pin, short_name};
use crate::record::Record;

/// The name that answered, if only that leniency of the router would let it act.
#[inline]
pub(in crate::gate) fn unmeasured_version<'r>(
    decision: &Decision,
    record: &'r Record,
) -> Option<&'r str> {
    decision.calibration.as_ref().filter(|calibration| calibration.names_its_models)?;
    let echoed = record.model_echo()?;
    let accepts = |pin: &&Pin| pin.was_asked(record) && pin.accepts_echo(Some(echoed));
    let mut accepting = decision.pins_near(record.model()).iter().filter(accepts).peekable();
    let adds_a_version = |pin: &Pin| {
        pin.echo.is_none() && !short_name(echoed).eq_ignore_ascii_case(short_name(&pin.model))
    };
    (accepting.peek().is_some() && accepting.all(adds_a_version)).then_some(echoed)
}
