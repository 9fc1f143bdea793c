//! Which names announce a secret, however they are spelt.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
use regex::Regex;

use super::words::Words;
use super::{compile, looks, patterns};

/// How much a name says about its value, from least to most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Secrecy {
    Open,
    /// `log in`, which names no secret, but whose sentence may give a password.
    SignIn,
    /// A name with everyday meanings too, such as `key`: the value must look like a secret.
    Ambiguous,
    /// `tokens`, which as a number are a model's usage.
    UnlessNumber,
    Secret,
    /// A secret that a person chose, which may hold spaces.
    Password,
}

/// Where in a name a listed one counts.
#[derive(Debug, Clone, Copy)]
enum Position {
    Anywhere,
    /// As its last words: `DB_PASS`, but not `pass_rate`.
    Last,
    /// As all of it: `code`, but not `promo_code`.
    Whole,
}

const LISTED: [(Secrecy, Position, &str); 7] = [
    (
        Secrecy::Password,
        Position::Anywhere,
        "pass_word passwd pass_phrase mnemonic seed_phrase recovery_phrase recovery_words security_answer \
         secret_answer maiden_name passwort kennwort wachtwoord mot_de_passe contraseña contrasena senha \
         hasło lösenord пароль 密码 密碼 パスワード 비밀번호",
    ),
    (Secrecy::Password, Position::Last, "pass pwd pw psw pswd psk requirepass storepass keypass"),
    (
        Secrecy::Secret,
        Position::Anywhere,
        "secret authtok secure_string token credential authorization cookie pass_code api_key access_key account_key \
         app_key auth_key client_key encryption_key licence_key license_key master_key \
         private_key priv_key product_key recovery_key secret_key signing_key session_id \
         session_key sess_id jsessionid phpsessid access_code backup_code login_code \
         one_time_code recovery_code reset_code security_code verification_code 2fa_code \
         door_code scratch_code unlock_code unseal_key authenticator mfa_code otp_code pin_code pin_number account_number account_no account_num acct_no acct_num bank_account card_num card_number \
         card_no cc_number routing_number sort_code social_security_number cvc cvv iban ssn 密钥",
    ),
    (
        Secrecy::Secret,
        Position::Last,
        "pin otp totp cred bearer bearer_auth basic_auth jwt sig csrf xsrf hmac masterauth",
    ),
    (Secrecy::Ambiguous, Position::Last, "key auth signature session salt seed pat"),
    (Secrecy::Ambiguous, Position::Whole, "code sid licence license"),
    (
        Secrecy::SignIn,
        Position::Whole,
        "log_in logged_in logging_in logon sign_in signed_in signing_in authenticate unlock",
    ),
];

/// Secret at the end of a longer word too, as in `dbpassword`.
const ENDINGS: [&str; 8] = ["password", "passwd", "secret", "token", "pass", "pw", "pwd", "key"];

/// Words that end so by chance.
#[rustfmt::skip]
const EVERYDAY_WORDS: &[&str] = &[
    "bypass", "compass", "donkey", "encompass", "hockey", "hotkey", "jockey", "mickey", "monkey",
    "overpass", "surpass", "trespass", "turkey", "turnkey", "underpass", "whiskey",
];

/// Last words that make a name a fact about a secret, as in `token_type`.
#[rustfmt::skip]
const FACTS: &[&str] = &[
    "amount", "at", "attempts", "changed", "check", "count", "date", "days", "enabled", "expires", "expiry",
    "file", "length", "method", "policy", "reason", "requested", "required", "result", "status",
    "stdin", "type", "usage", "valid", "verified",
];

/// Last words that say only how a value is written, as in `key_hex`. A number may follow.
#[rustfmt::skip]
const FORMS: &[&str] = &[
    "b", "base", "bytes", "data", "enc", "encoded", "encrypted", "hash", "hex", "pem", "plain",
    "plaintext", "raw", "string",
];

/// Words that make a following `key` or `pass` harmless. After any other, as in `STRIPE_KEY`, it
/// is secret.
#[rustfmt::skip]
const HARMLESS_KINDS: &[&str] = &[
    "boarding", "cache", "config", "day", "dedup", "field", "file", "foreign", "group", "i18n",
    "idempotency", "issue", "lookup", "message", "object", "order", "parent", "partition",
    "primary", "project", "public", "range", "routing", "row", "season", "sort", "unique",
];

/// Last words that say that a value identifies something, however random it looks.
#[rustfmt::skip]
const IDENTIFIERS: &[&str] = &[
    "charge", "checksum", "commit", "commits", "digest", "etag", "hash", "id", "ids", "invoice",
    "invoices", "md", "order", "orders", "parcel", "ref", "reference", "revision", "sha", "sku",
    "span", "ticket", "trace", "tracking", "transaction", "uuid",
];

impl Secrecy {
    /// Whether a name of this secrecy hides `value`, which is a word or a string's text.
    pub(super) fn hides(self, value: &str) -> bool {
        match self {
            Self::Open | Self::SignIn => false,
            Self::Ambiguous => looks::generated(value),
            Self::UnlessNumber => !looks::number(value),
            Self::Secret | Self::Password => true,
        }
    }
}

/// Whether `name` is like `order_id` or `sha256`.
pub(super) fn is_identifier(name: &str) -> bool {
    Words::of(name.trim_end_matches(|c: char| c.is_ascii_digit())).has_from_end(0, IDENTIFIERS)
}

/// The built-in names, and those that the host added.
#[derive(Debug, Clone)]
pub(super) struct Names(Arc<Table>);

#[derive(Debug)]
struct Table {
    added: Vec<String>,
    /// The built-in names, by their joined words.
    listed: HashMap<Vec<u8>, (Secrecy, Position)>,
    /// Matches wherever a name could be, so that other text need not be split into words.
    search: Regex,
    /// Matches a name or any of the [`patterns`]. Most text has neither, and is read only by this.
    screen: Regex,
}

impl Default for Names {
    fn default() -> Self {
        static BUILT_IN: LazyLock<Names> = LazyLock::new(|| Names::new(Vec::new()));
        BUILT_IN.clone()
    }
}

impl Names {
    fn new(added: Vec<String>) -> Self {
        const SEPARATOR: &str = "[ _.-]?";

        let (mut listed, mut patterns) = (HashMap::default(), Vec::new());
        for (secrecy, position, names) in LISTED {
            for name in names.split(' ') {
                listed.insert(name.replace('_', "").into_bytes(), (secrecy, position));
                patterns.push(name.replace('_', SEPARATOR));
            }
        }
        for name in &added {
            let letters: Vec<_> = name.chars().map(String::from).collect();
            patterns.push(letters.join(SEPARATOR));
        }
        // The first pattern that fits wins, and `secret key` must win over `secret`.
        patterns.sort_by_key(|pattern| std::cmp::Reverse(pattern.len()));
        let search = compile(&format!("(?i){}", patterns.join("|")));
        let sources = patterns::sources().chain([search.to_string()]);
        let screen = compile(&sources.map(|it| format!("(?:{it})")).collect::<Vec<_>>().join("|"));
        Self(Arc::new(Table { added, listed, search, screen }))
    }

    pub(super) fn with(self, names: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let joined = |name: &str| String::from_utf8_lossy(Words::of(name).joined()).into_owned();
        let mut added: Vec<_> = names.into_iter().map(|name| joined(name.as_ref())).collect();
        added.retain(|name| !name.is_empty());
        if added.is_empty() {
            return self;
        }
        added.extend_from_slice(&self.0.added);
        Self::new(added)
    }

    pub(super) fn has_name_or_pattern(&self, text: &str) -> bool {
        self.0.screen.is_match(text)
    }

    /// Each name in `text` that is not open.
    pub(super) fn find(&self, text: &str) -> impl Iterator<Item = (Range<usize>, Secrecy)> {
        let mut done = 0;
        std::iter::from_fn(move || {
            loop {
                let found = self.0.search.find_at(text, done)?;
                let start = done + text[done..found.start()].trim_end_matches(is_in_name).len();
                done = text.len() - text[found.end()..].trim_start_matches(is_in_name).len();
                let name = text[start..done].trim_end_matches(['.', '-']);
                match self.secrecy_of_words(name) {
                    Secrecy::Open => {}
                    secrecy => return Some((start..start + name.len(), secrecy)),
                }
            }
        })
    }

    pub(super) fn secrecy(&self, name: &str) -> Secrecy {
        // A host's name may be spelt with separators that the search does not know.
        if self.0.added.is_empty() && !self.0.search.is_match(name) && is_plainly_spelt(name) {
            return Secrecy::Open;
        }
        self.secrecy_of_words(name)
    }

    /// The secrecy of what a value says that another is: `DB_PASSWORD`, `Password field` or `What
    /// is your PIN?`, but neither `Secret Garden` nor `token=1`.
    pub(super) fn secrecy_of_phrase(&self, phrase: &str) -> Secrecy {
        const WIDGETS: [&str; 4] = [" box", " field", " input", " textbox"];

        let phrase = WIDGETS.iter().find_map(|it| phrase.strip_suffix(it)).unwrap_or(phrase);
        let phrase = phrase.trim_end_matches([' ', '?', ':', '*', ']', '"', '\'']);
        let mut names = self.find(phrase);
        names
            .find(|(span, _)| span.end == phrase.len())
            .map_or(Secrecy::Open, |(_, secrecy)| secrecy)
    }

    fn secrecy_of_words(&self, name: &str) -> Secrecy {
        /// The most words in a built-in name: `2fa_code`, `one_time_code`.
        const MOST_WORDS: usize = 3;

        let words = &Words::of(name);
        let count = words.count();
        // So that an added name such as `blood_type` is not taken for a fact.
        if self.is_added(words, count) {
            return Secrecy::Secret;
        } else if words.has_from_end(0, FACTS) {
            return Secrecy::Open;
        }
        let is_numbered = words.joined().last().is_some_and(u8::is_ascii_digit);
        let has_form = words.has_from_end(is_numbered.into(), FORMS);
        let last = count - usize::from(is_numbered) - usize::from(has_form);
        // `key` alone may be anything's, but not `stripe_key` or `keys_base64`.
        let is_kind_of_key =
            |at| (at > 0 || has_form) && matches!(words.span(at..at + 1), b"key" | b"keys");
        // A variable such as `REDIS_AUTH` holds a credential, where `prior_auth` may hold anything.
        let mut secrecy = if name.ends_with("_AUTH") { Secrecy::Secret } else { Secrecy::Open };
        for end in 1..=count {
            if self.is_added(words, end) {
                secrecy = secrecy.max(Secrecy::Secret);
            }
            for start in end.saturating_sub(MOST_WORDS)..end {
                secrecy =
                    secrecy.max(match self.listed(words.span(start..end), end - start == 1) {
                        Some((secrecy, Position::Anywhere)) => secrecy,
                        Some((secrecy, Position::Whole)) if end - start == count => secrecy,
                        Some(_) if words.has_from_end(count - start, HARMLESS_KINDS) => {
                            Secrecy::Open
                        }
                        Some((_, Position::Last)) if end == last && is_kind_of_key(start) => {
                            Secrecy::Secret
                        }
                        Some((secrecy, Position::Last)) if end == last => secrecy,
                        _ => Secrecy::Open,
                    });
            }
        }
        secrecy
    }

    /// The entry for the built-in name that `letters` spell, or are the plural of.
    fn listed(&self, letters: &[u8], is_one_word: bool) -> Option<(Secrecy, Position)> {
        let entry = |letters: &[u8]| {
            self.0.listed.get(letters).copied().or_else(|| {
                let ending =
                    ENDINGS.iter().find(|it| is_one_word && letters.ends_with(it.as_bytes()))?;
                let kind = &letters[..letters.len() - ending.len()];
                let (secrecy, position) = *self.0.listed.get(ending.as_bytes())?;
                let is_harmless = EVERYDAY_WORDS.iter().any(|word| word.as_bytes() == letters)
                    || HARMLESS_KINDS.iter().any(|word| word.as_bytes() == kind)
                        && matches!(position, Position::Last);
                (!is_harmless).then_some((secrecy.max(Secrecy::Secret), position))
            })
        };
        entry(letters).or_else(|| match entry(letters.strip_suffix(b"s")?)? {
            (_, position) if letters.ends_with(b"tokens") => {
                Some((Secrecy::UnlessNumber, position))
            }
            // Each of the `keys` is judged by itself.
            (Secrecy::Ambiguous, position) => Some((Secrecy::Open, position)),
            plural => Some(plural),
        })
    }

    /// Whether whole words, of which the last is before position `end`, spell a host's name.
    fn is_added(&self, words: &Words, end: usize) -> bool {
        self.0.added.iter().map(String::as_bytes).any(|name| {
            let spans = (0..end).rev().map(|start| words.span(start..end));
            let mut spans = spans.take_while(|span| span.len() <= name.len() + 1);
            spans.any(|span| span == name || span.strip_suffix(b"s") == Some(name))
        })
    }
}

fn is_plainly_spelt(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// Letters of scripts without case are left out: those put no space between a name and its value.
pub(super) fn is_in_name(c: char) -> bool {
    super::joins(Some(c)) || matches!(c, '_' | '-' | '.')
}
