//! Which names announce a secret, however they are spelt.

use smallvec::SmallVec;

/// Secret when whole words spell them.
const NAMES: [&str; 15] = [
    "accesskey",
    "accountnumber",
    "apikey",
    "authorization",
    "cardnumber",
    "cookie",
    "credential",
    "cvc",
    "cvv",
    "iban",
    "passphrase",
    "passwd",
    "privatekey",
    "routingnumber",
    "ssn",
];

/// Secret at the end of a longer word too, as in `dbpassword`.
const ENDINGS: [&str; 3] = ["password", "secret", "token"];

/// Last words that make a name a fact about a secret, as in `token_type`.
const FACTS: [&str; 4] = ["at", "count", "status", "type"];

/// A bit for how each of `names` ends. Nearly every other word ends differently.
const fn tail_bits(names: &[&str]) -> u128 {
    match names {
        [] => 0,
        [name, rest @ ..] => tail_bit(name.as_bytes()) | tail_bits(rest),
    }
}

const fn tail_bit(letters: &[u8]) -> u128 {
    match *letters {
        [.., a, b, c] => 1 << ((a as u32 * 23 + b as u32 * 5 + c as u32) % u128::BITS),
        _ => 0,
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Secrecy {
    #[default]
    Open,
    /// `tokens`, which as a number are a model's usage.
    UnlessNumber,
    Secret,
}

impl Secrecy {
    pub(super) fn hides(self, is_number: bool) -> bool {
        self == Self::Secret || (self == Self::UnlessNumber && !is_number)
    }
}

/// The built-in names, and those that the host added.
#[derive(Debug, Clone, Default)]
pub(super) struct Names {
    added: Vec<Vec<u8>>,
}

impl Names {
    pub(super) fn add(&mut self, name: &str) {
        let letters = Words::of(name).letters;
        if !letters.is_empty() {
            self.added.push(letters.into_vec());
        }
    }

    pub(super) fn secrecy(&self, name: &str) -> Secrecy {
        let words = Words::of(name);
        let mut secrecy = Secrecy::Open;
        for word in words.borders.windows(2).rev() {
            let (start, end) = (word[0], word[1]);
            secrecy = secrecy.max(self.secrecy_ending_at(&words, start, end));
            // Tested second, so that an added name such as `blood_type` is not exempt.
            if end == words.letters.len() && is_among(&words.letters[start..], &FACTS) {
                break;
            }
        }
        secrecy
    }

    /// Judges the names that end with the word at `start..end`.
    fn secrecy_ending_at(&self, words: &Words, start: usize, end: usize) -> Secrecy {
        let is_listed = |end: usize| {
            let letters = &words.letters[..end];
            let is_spelt = |name: &&str| words.spell(name.as_bytes(), end);
            let ends_word = |name: &&str| letters[start..].ends_with(name.as_bytes());
            tail_bit(letters) & const { tail_bits(&NAMES) | tail_bits(&ENDINGS) } != 0
                && (ENDINGS.iter().any(ends_word) || NAMES.iter().chain(&ENDINGS).any(is_spelt))
        };
        let is_added = |end: usize| self.added.iter().any(|name| words.spell(name, end));
        let is_plural = words.letters[..end].ends_with(b"s");

        if is_listed(end) || is_added(end) || (is_plural && is_added(end - 1)) {
            Secrecy::Secret
        } else if !(is_plural && is_listed(end - 1)) {
            Secrecy::Open
        } else if words.letters[..end].ends_with(b"tokens") {
            Secrecy::UnlessNumber
        } else {
            Secrecy::Secret
        }
    }
}

fn is_among(word: &[u8], list: &[&str]) -> bool {
    list.iter().any(|listed| listed.as_bytes() == word)
}

/// A name's words, joined and in lower case: `myAPIKey2` is `myapikey2`, bordered at 0, 2, 5, 8, 9.
#[derive(Default)]
struct Words {
    letters: SmallVec<[u8; 64]>,
    borders: SmallVec<[usize; 8]>,
}

impl Words {
    fn of(name: &str) -> Self {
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

    /// Whether the letters from the start of some word up to `end` are `name`.
    fn spell(&self, name: &[u8], end: usize) -> bool {
        self.letters[..end].ends_with(name)
            && self.borders.binary_search(&(end - name.len())).is_ok()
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
