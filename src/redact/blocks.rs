//! Values that a name encloses: an element of XML or HTML, a part of a form, a section of settings.

use std::ops::Range;

use super::mention::{Mention, REACH};
use super::names::{Secrecy, is_in_name};
use super::{line_length, window, window_before};

/// The span in `after` of `<NAME>VALUE</NAME>`, `<a name="NAME">VALUE</a>`,
/// `<key>NAME</key><a>VALUE</a>` or the body of a part of a form.
pub(super) fn element(mention: Mention<'_>) -> Option<Range<usize>> {
    /// Enough for an element that holds others.
    const LONGEST: usize = 2048;

    let after = window(mention.after, LONGEST);
    let opening = mention.before.trim_end_matches(':');
    let is_tag = window_before(opening, REACH).trim_end_matches(is_in_name).ends_with('<');
    let end_of_tag = |from: usize| {
        let length = memchr::memchr2(b'<', b'>', window(&after[from..], REACH).as_bytes())?;
        let end = from + length;
        (after[end..].starts_with('>') && !after[..end].ends_with('/')).then_some(end + 1)
    };
    let start = if is_tag {
        end_of_tag(0)?
    } else if mention.before.ends_with('>') && after.starts_with("</") && !after.starts_with("</th")
    {
        let closed = end_of_tag(1)?;
        end_of_tag(after.len() - after[closed..].trim_start().strip_prefix('<')?.len())?
    } else if !mention.is_field_value() {
        return None;
    } else if let Some(body) = ["\"\r\n\r\n", "\"\n\n"].iter().find(|it| after.starts_with(*it)) {
        body.len()
    } else {
        end_of_tag(0)?
    };
    let inside = &after[start..];
    let closing = if is_tag { inside.find(&format!("{}>", mention.name)) } else { None };
    let closing = closing.map(|at| &inside[..at]).and_then(|it| it.rfind("</"));
    let length = closing.unwrap_or_else(|| {
        let line = &inside[..line_length(inside)];
        // `<token>` with no closing tag may be a placeholder in a sentence.
        if is_tag && line.starts_with(' ') { 0 } else { line.find("</").unwrap_or(line.len()) }
    });
    mention.secrecy.hides(&inside[..length]).then_some(start..start + length)
}

/// The lines under `[NAME]` in an INI or TOML file, up to the next section.
pub(super) fn section(mention: Mention<'_>) -> Option<Range<usize>> {
    let before = mention.before.strip_suffix('[')?;
    let body = mention.after.strip_prefix(']').filter(|it| it.starts_with(['\r', '\n']))?;
    let is_section =
        (before.is_empty() || before.ends_with('\n')) && mention.secrecy >= Secrecy::Secret;
    is_section.then(|| 1..1 + body[..body.find("\n[").unwrap_or(body.len())].trim_end().len())
}
