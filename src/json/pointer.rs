//! JSON Pointer (RFC 6901).

use std::fmt;

use smol_str::{SmolStr, StrExt};

use super::MAX_DEPTH;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Pointer {
    text: SmolStr,
    tokens: Vec<SmolStr>,
}

impl Pointer {
    /// `None` unless `text` points to something inside a document.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let escapes_are_known = text.split('~').skip(1).all(|rest| rest.starts_with(['0', '1']));
        let tokens: Vec<_> = (text.strip_prefix('/')?.split('/'))
            .map(|token| token.replace_smolstr("~1", "/").replace_smolstr("~0", "~"))
            .collect();
        (escapes_are_known && tokens.len() <= MAX_DEPTH).then(|| Self { text: text.into(), tokens })
    }

    pub(crate) fn tokens(&self) -> &[SmolStr] {
        &self.tokens
    }
}

impl fmt::Display for Pointer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
