//! A few members of a verdict, found without parsing its line.
//!
//! A line has one spelling, and a quote inside a string is escaped. So a search for a quoted key
//! finds only keys. Those that a host can choose all come after the `decisions`.

use std::borrow::Cow;
use std::sync::LazyLock;

use memchr::memmem::{Finder, FinderRev};

use super::VerdictLine;

macro_rules! after {
    ($text:expr, $key:literal) => {{
        static KEY: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new($key));
        let text: &[u8] = $text;
        KEY.find(text).and_then(|at| text.get(at + $key.len()..))
    }};
}

/// One of a verdict's `decisions`.
pub(crate) struct GuardLine<'l> {
    question: &'l [u8],
    outcome: &'l [u8],
    selected: &'l [u8],
    findings: &'l [u8],
    policy_digest: &'l [u8],
}

impl<'l> VerdictLine<'l> {
    /// Whether the ledger named an earlier permit or rejection of the same thing.
    pub(crate) fn is_repeat(&self) -> bool {
        static CLOSING: LazyLock<FinderRev<'_>> =
            LazyLock::new(|| FinderRev::new(r#","permitted":"#));
        let line = self.reader.line();
        let closing = CLOSING.rfind(line).and_then(|at| line.get(at..));
        closing.is_some_and(|closing| after!(closing, r#","earlier_"#).is_some())
    }

    pub(crate) fn guards(&self) -> impl Iterator<Item = GuardLine<'l>> + use<'l> {
        let mut rest = after!(self.reader.line(), r#","decisions":["#).unwrap_or_default();
        std::iter::from_fn(move || {
            let question = rest.strip_prefix(br#"{"question":"#)?;
            let outcome = after!(question, r#","outcome":"#)?;
            let selected = after!(outcome, r#","selected":"#)?;
            let findings = after!(selected, r#","findings":["#)?;
            let policy_digest = after!(findings, r#","policy_digest":"#)?;
            // A receipt's own digest is its last member.
            let end = after!(after!(policy_digest, r#","receipt_digest":"#)?, "}}")?;
            rest = end.strip_prefix(b",").unwrap_or(end);
            Some(GuardLine { question, outcome, selected, findings, policy_digest })
        })
    }
}

impl<'l> GuardLine<'l> {
    pub(crate) fn question(&self) -> Cow<'l, str> {
        string(self.question).unwrap_or_default()
    }

    pub(crate) fn selected(&self) -> Option<Cow<'l, str>> {
        string(self.selected)
    }

    /// Whether it acted, and for this operation.
    pub(crate) fn allows(&self) -> bool {
        self.outcome.starts_with(br#""act""#) && self.findings.starts_with(b"]")
    }

    /// The digest of its decision, as text, which is quicker to compare than to parse.
    pub(crate) fn policy_digest_text(&self) -> Cow<'l, str> {
        string(self.policy_digest).unwrap_or_default()
    }
}

/// The string with which `json` starts.
fn string(json: &[u8]) -> Option<Cow<'_, str>> {
    let inside = json.strip_prefix(b"\"")?;
    let (plain, rest) = inside.split_at(memchr::memchr2(b'"', b'\\', inside)?);
    if rest.starts_with(b"\"") {
        return str::from_utf8(plain).ok().map(Cow::Borrowed);
    }
    serde_json::Deserializer::from_slice(json).into_iter().next()?.ok().map(Cow::Owned)
}
