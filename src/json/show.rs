//! A value inside a message, as JavaScript's `String(value)` gives it.

use std::fmt;

use super::Value;

/// Shows a member, which may be absent.
pub(crate) struct Show<'d>(pub(crate) Option<Value<'d>>);

impl fmt::Display for Show<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(value) = self.0 else { return f.write_str("undefined") };
        if let Some(text) = value.as_str() {
            f.write_str(text)
        } else if let Some(number) = value.as_f64() {
            f.write_str(ryu_js::Buffer::new().format(number))
        } else if let Some(boolean) = value.as_bool() {
            boolean.fmt(f)
        } else if let Some(items) = value.as_array() {
            items.iter().enumerate().try_for_each(|(index, item)| {
                f.write_str(if index > 0 { "," } else { "" })?;
                if item.is_null() { Ok(()) } else { Show(Some(item)).fmt(f) }
            })
        } else {
            f.write_str(if value.is_null() { "null" } else { "[object Object]" })
        }
    }
}
