//! Passwords in URLs.

use std::ops::Range;

use super::edits::Edits;

/// Hides the password in each `scheme://user:password@host`.
pub(super) fn find(text: &str, edits: &mut Edits) {
    for colon in memchr::memchr_iter(b':', text.as_bytes()) {
        if let Some(address) = text[colon..].strip_prefix("://")
            && let Some(password) = url_password(address)
        {
            let start = text.len() - address.len();
            edits.hide(start + password.start..start + password.end);
        }
    }
}

/// The password in what follows a URL's `://`. People paste passwords unescaped, so it may hold
/// `@`, `/`, `?` or `#`.
fn url_password(address: &str) -> Option<Range<usize>> {
    /// The end of a string or an attribute, and the next URL, which keeps a text full of them linear.
    const ENDS: [&str; 3] = ["\",", "\">", "://"];

    let ends_host = |c: char| c.is_whitespace() || matches!(c, '"' | '/' | '?' | '#');

    let user = address.split(|c| c == ':' || c == '[' || ends_host(c)).next()?;
    let rest = address[user.len()..].strip_prefix(':')?;
    let after_port = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    if after_port.len() < rest.len() && after_port.starts_with(ends_host) {
        return None;
    }

    let signs = rest
        .char_indices()
        .take_while(|&(at, c)| {
            !c.is_whitespace() && !ENDS.iter().any(|end| rest[at..].starts_with(end))
        })
        .filter(|&(_, c)| c == '@');
    let mut end = None;
    for (at, _) in signs {
        end = Some(at);
        // After a host with a dot and a path, any other `@` is in that path.
        let after = &rest[at + 1..];
        let host = after.split(|c| c == '@' || ends_host(c)).next()?;
        if host.contains('.') && !after[host.len()..].starts_with('@') {
            break;
        }
    }
    let start = user.len() + 1;
    Some(start..start + end?)
}
