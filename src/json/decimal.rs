//! A number's exact decimal value. An amount or an id may have more digits than an `f64`.

use std::cmp::Ordering;

use smallvec::SmallVec;

use super::{Json, Value, Writer};

/// The value `digits` × 10^`exponent`, in the one form that each value has.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Decimal {
    is_negative: bool,
    /// In ASCII, with no zero at either end. Zero has none.
    digits: SmallVec<[u8; 24]>,
    exponent: i64,
}

impl Decimal {
    /// `number` has JSON's syntax. `None` if its exponent is beyond any use.
    pub(crate) fn new(number: &str) -> Option<Self> {
        let (mut decimal, mut is_fraction) = (Self::default(), false);
        for (at, byte) in number.bytes().enumerate() {
            match byte {
                b'-' => decimal.is_negative = true,
                b'.' => is_fraction = true,
                b'e' | b'E' => {
                    decimal.exponent += i64::from(number.get(at + 1..)?.parse::<i32>().ok()?);
                    break;
                }
                digit => {
                    decimal.exponent -= i64::from(is_fraction);
                    if digit != b'0' || !decimal.digits.is_empty() {
                        decimal.digits.push(digit);
                    }
                }
            }
        }
        while decimal.digits.last() == Some(&b'0') {
            decimal.digits.pop();
            decimal.exponent += 1;
        }
        Some(if decimal.digits.is_empty() { Self::default() } else { decimal })
    }

    pub(crate) fn is_negative(&self) -> bool {
        self.is_negative
    }

    /// Compares two values without their signs.
    pub(crate) fn cmp_size(&self, other: &Self) -> Ordering {
        let magnitude = |number: &Self| {
            (!number.digits.is_empty())
                .then(|| i128::from(number.exponent) + number.digits.len() as i128)
        };
        magnitude(self).cmp(&magnitude(other)).then_with(|| self.digits.cmp(&other.digits))
    }
}

/// `0`, or the digits and their exponent: 2500 is `25e2`.
impl Json for Decimal {
    fn write(&self, out: &mut Writer) {
        if self.digits.is_empty() {
            return out.raw(b"0");
        }
        out.raw(if self.is_negative { b"-" } else { b"" });
        out.raw(&self.digits);
        out.raw(b"e");
        out.raw(itoa::Buffer::new().format(self.exponent).as_bytes());
    }
}

impl Value<'_> {
    pub(crate) fn as_decimal(self) -> Option<Decimal> {
        Decimal::new(self.as_number_text()?)
    }
}
