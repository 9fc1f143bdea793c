//! How the providers of the `systemone` shape differ.

use super::answer::Member;
use crate::record::{Provider, QuestionType};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Dialect {
    /// TypeSafe's rules, which the others follow except as said here.
    Typesafe,
    /// A yes-or-no answer has a confidence, and a score names its level and its mean.
    Fastino,
    /// An answer may be no more than the choice or the score.
    Openrouter,
    /// The request and the response may be wrapped.
    Cloudflare,
    /// The model reads `input`, and a score may have 255 levels and no legend.
    Google,
    /// Yes or no is a `boolean` with a `probability`, and an answer may be as bare as OpenRouter's.
    Vercel,
    /// Any other server: read as leniently as the open ones need.
    Compatible,
}

impl Dialect {
    /// Every label with a dialect, but for `compatible:NAME`.
    pub(crate) const LABELS: [(&str, Self); 8] = [
        ("typesafe", Self::Typesafe),
        ("fastino", Self::Fastino),
        ("microsoft", Self::Typesafe),
        ("perplexity", Self::Typesafe),
        ("openrouter", Self::Openrouter),
        ("cloudflare", Self::Cloudflare),
        ("google", Self::Google),
        ("vercel", Self::Vercel),
    ];

    #[inline]
    pub(crate) fn of(label: &str) -> Option<Self> {
        match Self::LABELS.iter().find(|&&(known, _)| known == label) {
            Some(&(_, dialect)) => Some(dialect),
            None => server_name(label).map(|_| Self::Compatible),
        }
    }

    /// The members that an answer must have, in the order in which a missing one is reported.
    #[inline]
    pub(super) fn required(self, question: QuestionType) -> &'static [Member] {
        use Member::{
            Choice, Confidence, ExpectedLevel, Legend, Noul, Probabilities, Probability, Score,
            Type,
        };
        match (question, self) {
            (QuestionType::Choice, Self::Openrouter | Self::Vercel) => &[Type, Choice],
            (QuestionType::Choice, Self::Compatible) => &[Type, Choice, Probabilities],
            (QuestionType::Choice, _) => &[Type, Choice, Confidence, Probabilities],
            (QuestionType::Score, Self::Fastino) => {
                &[Type, Score, ExpectedLevel, Confidence, Probabilities, Legend]
            }
            (QuestionType::Score, Self::Openrouter | Self::Vercel) => &[Type, Score],
            (QuestionType::Score, Self::Google) => &[Type, Score, Confidence, Probabilities],
            (QuestionType::Score, Self::Compatible) => &[Type, Score, Legend, Probabilities],
            (QuestionType::Score, _) => &[Type, Score, Confidence, Legend, Probabilities],
            (_, Self::Fastino) => &[Type, Noul, Confidence],
            (_, Self::Vercel) => &[Type, Probability],
            _ => &[Type, Noul],
        }
    }

    /// Whether a score's levels may be an object keyed by number, as well as an array.
    pub(crate) fn takes_keyed_levels(self) -> bool {
        matches!(self, Self::Fastino | Self::Compatible)
    }

    pub(crate) fn most_levels(self) -> usize {
        if self.takes_keyed_levels() || self == Self::Google { 255 } else { 10 }
    }

    /// What it calls a yes-or-no question, and the member that answers one.
    #[inline]
    pub(super) fn yes_or_no(self) -> (&'static str, Member) {
        if self == Self::Vercel { ("boolean", Member::Probability) } else { ("noul", Member::Noul) }
    }
}

/// The NAME of `compatible:NAME`.
pub(super) fn server_name(label: &str) -> Option<&str> {
    label.strip_prefix(Provider::COMPATIBLE_PREFIX).filter(|name| !name.is_empty())
}
