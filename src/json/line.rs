//! JSON as one line that is safe to print.

use super::{Form, Json, Writer};
use crate::text::steers_a_terminal;

/// Appends the text form and a line feed. The controls that JSON leaves bare are escaped too, which
/// changes no value: they steer terminals, and some readers end a line at them.
pub(crate) fn write_line(value: &impl Json, out: &mut Vec<u8>) {
    let start = out.len();
    let mut writer = Writer::new(std::mem::take(out), Form::Text);
    value.write(&mut writer);
    *out = writer.into_bytes();

    // Each of those characters starts with one of these bytes.
    if let Some(first) = out.get(start..).and_then(|line| memchr::memchr3(0x7f, 0xc2, 0xe2, line)) {
        for c in String::from_utf8_lossy(&out.split_off(start + first)).chars() {
            if steers_a_terminal(c) {
                out.extend(format!("\\u{:04x}", u32::from(c)).bytes());
            } else {
                out.extend(c.encode_utf8(&mut [0; 4]).bytes());
            }
        }
    }
    out.push(b'\n');
}

/// The same as text, without the line feed.
#[cfg(any(feature = "flow", feature = "log"))]
pub(crate) fn to_line(value: &impl Json) -> String {
    let mut line = Vec::new();
    write_line(value, &mut line);
    String::from_utf8_lossy(line.trim_ascii_end()).into_owned()
}
