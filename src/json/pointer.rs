//! JSON Pointer (RFC 6901).

use std::fmt;

use super::MAX_DEPTH;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Pointer {
    text: String,
    tokens: Vec<String>,
}

impl Pointer {
    /// `None` unless `text` points to something inside a document.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let escapes_are_known = text.split('~').skip(1).all(|rest| rest.starts_with(['0', '1']));
        let tokens: Vec<_> = (text.strip_prefix('/')?.split('/'))
            .map(|token| token.replace("~1", "/").replace("~0", "~"))
            .collect();
        (escapes_are_known && tokens.len() <= MAX_DEPTH)
            .then(|| Self { text: text.to_owned(), tokens })
    }

    pub(crate) fn tokens(&self) -> &[String] {
        &self.tokens
    }
}

impl fmt::Display for Pointer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
