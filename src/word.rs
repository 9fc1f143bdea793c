//! Enums that stand for a fixed set of words in JSON.

/// Declares such an enum, with its text, `Display`, serde's traits and our own writer.
macro_rules! words {
    (
        $(#[$meta:meta])*
        $visibility:vis enum $name:ident { $($(#[$doc:meta])* $variant:ident = $word:literal,)+ }
    ) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        $visibility enum $name { $($(#[$doc])* #[serde(rename = $word)] $variant,)+ }

        impl $name {
            /// The word for it in JSON.
            #[inline]
            $visibility const fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $word,)+ }
            }

            /// The value that this word stands for.
            #[inline]
            pub(crate) fn named(word: &[u8]) -> Option<Self> {
                $(if word == $word.as_bytes() { return Some(Self::$variant) })+
                None
            }
        }

        impl $crate::word::Word for $name {
            const ALL: &'static [Self] = &[$(Self::$variant),+];
        }

        impl std::str::FromStr for $name {
            type Err = $crate::word::UnknownWord;

            #[inline]
            fn from_str(word: &str) -> Result<Self, Self::Err> {
                Self::named(word.as_bytes()).ok_or($crate::word::UnknownWord(&[$($word),+]))
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl $crate::json::Json for $name {
            #[inline]
            fn write(&self, out: &mut $crate::json::Writer) {
                match self { $(Self::$variant => out.raw(concat!("\"", $word, "\"").as_bytes()),)+ }
            }
        }
    };
}
pub(crate) use words;

/// An enum that [`words`] declared.
#[allow(dead_code, reason = "only some features list an enum's values")]
pub(crate) trait Word: Copy + PartialEq + std::fmt::Display + 'static {
    /// Every value, in order.
    const ALL: &'static [Self];
}

/// A text that names none of an enum's values.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("expected one of {}", .0.join(", "))]
pub struct UnknownWord(pub(crate) &'static [&'static str]);
