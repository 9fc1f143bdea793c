//! The order and the names of segments.

use std::borrow::Cow;

use super::{json_text, spelling};

/// A segment's value, as DecGuard sorts them: by type, and then as Python would write it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Scalar<'a> {
    Missing,
    Boolean(bool),
    Float(Cow<'a, str>),
    Integer(Cow<'a, str>),
    Text { quoted: String, bare: Cow<'a, str> },
}

impl<'a> Scalar<'a> {
    /// `raw` is a scalar's JSON.
    pub(crate) fn new(raw: &'a str) -> Self {
        match raw {
            "null" => Self::Missing,
            "true" | "false" => Self::Boolean(raw == "true"),
            _ if raw.starts_with('"') => {
                let bare = json_text::string(raw).unwrap_or(raw.into());
                Self::Text { quoted: spelling::quoted(&bare), bare }
            }
            _ if json_text::is_integer(raw) => Self::Integer(json_text::canonical_atom(raw)),
            _ => Self::Float(json_text::canonical_atom(raw)),
        }
    }

    pub(crate) fn name(&self) -> &str {
        match self {
            Self::Missing => "<missing>",
            Self::Boolean(true) => "True",
            Self::Boolean(false) => "False",
            Self::Float(text) | Self::Integer(text) | Self::Text { bare: text, .. } => text,
        }
    }
}
