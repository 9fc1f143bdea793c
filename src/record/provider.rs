//! The label that says who answered.

use std::fmt;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

/// Who answered, as a label that records carry and a policy pins.
///
/// The label also chooses the rules by which a `systemone` answer is read. OpenAI's shape is read
/// alike for any label, such as `Provider::new("azure-openai")`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Provider(SmolStr);

impl Provider {
    /// Cloudflare Workers AI, whose envelope is removed.
    pub const CLOUDFLARE: Self = Self::known("cloudflare");
    /// Fastino GLiDE.
    pub const FASTINO: Self = Self::known("fastino");
    /// Google's Gemini API.
    pub const GOOGLE: Self = Self::known("google");
    /// Microsoft Foundry.
    pub const MICROSOFT: Self = Self::known("microsoft");
    /// OpenAI Decisions.
    pub const OPENAI: Self = Self::known("openai");
    /// OpenRouter.
    pub const OPENROUTER: Self = Self::known("openrouter");
    /// Perplexity.
    pub const PERPLEXITY: Self = Self::known("perplexity");
    /// TypeSafe Jev.
    pub const TYPESAFE: Self = Self::known("typesafe");
    /// Vercel's AI gateway.
    pub const VERCEL: Self = Self::known("vercel");

    pub(crate) const COMPATIBLE_PREFIX: &str = "compatible:";

    const fn known(label: &'static str) -> Self {
        Self(SmolStr::new_inline(label))
    }

    /// The provider with this label. Letter case matters.
    pub fn new(label: impl AsRef<str>) -> Self {
        Self(SmolStr::new(label))
    }

    /// Any other server that answers in the `systemone` shape, labelled `compatible:NAME`.
    pub fn compatible(name: &str) -> Self {
        Self::new([Self::COMPATIBLE_PREFIX, name].concat())
    }

    /// The label.
    #[inline]
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<String> for Provider {
    fn from(label: String) -> Self {
        Self::new(label)
    }
}

impl From<Provider> for String {
    fn from(provider: Provider) -> Self {
        provider.0.into()
    }
}

impl fmt::Display for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
