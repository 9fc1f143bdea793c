//! Splits a name into words, so that its spelling does not matter.

use std::ops::Range;

use smallvec::SmallVec;

/// A name's words, joined and in lower case: `myAPIKey2` is `myapikey2`, bordered at 0, 2, 5, 8, 9.
#[derive(Default)]
pub(super) struct Words {
    letters: SmallVec<[u8; 64]>,
    borders: SmallVec<[usize; 8]>,
}

impl Words {
    pub(super) fn of(name: &str) -> Self {
        let mut words = Self::default();
        let mut previous = Kind::Separator;
        let mut rest = name.chars();
        while let Some(c) = rest.next() {
            let kind = Kind::of(c);
            let starts_word = match (previous, kind) {
                (_, Kind::Separator) | (Kind::Upper, Kind::Lower) => false,
                (Kind::Upper, Kind::Upper) => rest.as_str().starts_with(char::is_lowercase),
                _ => previous != kind,
            };
            if starts_word {
                words.borders.push(words.letters.len());
            }
            if kind != Kind::Separator {
                words.push_lower_case(c);
            }
            previous = kind;
        }
        words.borders.push(words.letters.len());
        words
    }

    fn push_lower_case(&mut self, c: char) {
        if c.is_ascii() {
            self.letters.push((c as u8).to_ascii_lowercase());
        } else {
            for lower in c.to_lowercase() {
                self.letters.extend_from_slice(lower.encode_utf8(&mut [0; 4]).as_bytes());
            }
        }
    }

    pub(super) fn joined(&self) -> &[u8] {
        &self.letters
    }

    pub(super) fn count(&self) -> usize {
        self.borders.len() - 1
    }

    /// The words at the positions in `range`, joined.
    pub(super) fn span(&self, range: Range<usize>) -> &[u8] {
        &self.letters[self.borders[range.start]..self.borders[range.end]]
    }

    /// Whether the word that has `skipped` words after it is in `list`.
    pub(super) fn has_from_end(&self, skipped: usize, list: &[&str]) -> bool {
        let position = self.count().checked_sub(skipped + 1);
        let word = position.map_or(&[][..], |at| self.span(at..at + 1));
        // The first letter settles nearly every comparison, without a call.
        list.iter().map(|it| it.as_bytes()).any(|it| it.first() == word.first() && it == word)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Lower,
    Upper,
    Digit,
    Caseless,
    Separator,
}

impl Kind {
    fn of(c: char) -> Self {
        match c {
            _ if c.is_lowercase() => Self::Lower,
            _ if c.is_uppercase() => Self::Upper,
            _ if c.is_numeric() => Self::Digit,
            _ if c.is_alphabetic() => Self::Caseless,
            _ => Self::Separator,
        }
    }
}
