//! Writing an object whose keys are known while compiling.

use super::{Form, Json, Writer};

/// Writes an object from one list of members, in the listed order or sorted, as the form needs.
macro_rules! members {
    ($out:expr, { $($key:literal: $value:expr),+ $(,)? }) => {
        $out.fixed_object(const { &$crate::json::sorted_positions([$($key),+]) }, |position, out| {
            let mut positions = 0..;
            $(if positions.next() == Some(position) {
                return out.fixed_member(concat!("\"", $key, "\":"), &$value);
            })+
        })
    };
}
pub(crate) use members;

/// The same as a value, which takes what it names.
macro_rules! object {
    ($($members:tt)+) => {
        $crate::json::Written(move |out| $crate::json::members!(out, { $($members)+ }))
    };
}
pub(crate) use object;

/// The positions of `keys` in canonical order. They are ASCII, whose bytes sort as UTF-16 would.
#[expect(clippy::indexing_slicing, reason = "evaluated while compiling")]
pub(crate) const fn sorted_positions<const N: usize>(keys: [&str; N]) -> [usize; N] {
    const fn precedes(a: &[u8], b: &[u8]) -> bool {
        match (a, b) {
            ([x, a @ ..], [y, b @ ..]) => *x < *y || (*x == *y && precedes(a, b)),
            (_, longer) => !longer.is_empty(),
        }
    }
    let mut sorted = [0; N];
    let mut next = 0;
    while next < N {
        let mut slot = next;
        while slot > 0 && precedes(keys[next].as_bytes(), keys[sorted[slot - 1]].as_bytes()) {
            sorted[slot] = sorted[slot - 1];
            slot -= 1;
        }
        sorted[slot] = next;
        next += 1;
    }
    sorted
}

impl Writer {
    /// Writes the object that [`members!`] describes.
    #[inline(always)]
    pub(crate) fn fixed_object(
        &mut self,
        sorted: &[usize],
        write_member: impl Fn(usize, &mut Self),
    ) {
        self.raw(b"{");
        for (listed, &sorted) in sorted.iter().enumerate() {
            write_member(if self.form == Form::Text { listed } else { sorted }, self);
        }
        self.close(b'}');
    }

    /// `key` has its quotes and colon.
    #[inline(always)]
    pub(crate) fn fixed_member(&mut self, key: &str, value: &impl Json) {
        if !value.is_absent() {
            self.raw(key.as_bytes());
            value.write(self);
            self.comma();
        }
    }
}

/// A member that is left out, not null, when there is no value.
pub(crate) struct IfSome<T>(pub(crate) Option<T>);

impl<T: Json> Json for IfSome<T> {
    #[inline]
    fn write(&self, out: &mut Writer) {
        self.0.write(out);
    }

    fn is_absent(&self) -> bool {
        self.0.is_none()
    }
}
