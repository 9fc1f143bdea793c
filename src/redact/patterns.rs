//! Secrets that a fixed form gives away: a vendor's prefix, a place in a URL, a program's option.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use regex::{Regex, RegexSet, RegexSetBuilder};

use super::{CACHE_BYTES, compile, looks, numbers};

/// A form, and a test of what it captures. The secret is the first group that took part, or else
/// the whole match. `\b`, `\d`, `\s` and `\w` mean ASCII only, which keeps the search fast.
struct Pattern(&'static str, fn(&str) -> bool);

const fn always(form: &'static str) -> Pattern {
    Pattern(form, |_| true)
}

/// A command that writes to a store of secrets.
const STORE: &str = r"\b(?:(?:vault|bao) (?:kv )?(?:put|patch|write)|secrets? (?:set|put|create|add)|create secret|(?:create|add|put|set)-(?:\w+-)?(?:secret|password))\b";

/// `ARGUMENT` stands for one word of a shell command, and `OPTIONS` for any words before it.
const PATTERNS: &[Pattern] = &[
    // Vendors' keys. Most would pass for random too; these are hidden even where an id is expected.
    Pattern(
        r"\b(?:sk|rk|gsk|xai|pplx|hf|r8|npm|pypi|glpat|glrt|gh[oprsu]|github_pat|xox[a-z]|xapp|whsec|shp(?:at|ca|pa|ss)|sq0(?:atp|csp)|do[opr]_v1|lin_api|ntn|sbp|sb_secret|nvapi|tskey|dckr_pat|xkeysib|duffel|fio-u|FLWSECK|GOCSPX|PMAK|NRAK|AGE-SECRET-KEY)[_-][\w-]{12,}",
        |key| {
            key.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase()) || key.len() > 30
        },
    ),
    always(
        r"\b(?:[sr]k_(?:live|test)_\w{6,}|A[KS]IA[A-Z\d]{16}|AIza[\w-]{20,}|(?:ya29|hv[bs]|SG)\.[\w.=-]{16,})",
    ),
    always(r"\d{8}:(AA[\w-]{30,})"),
    // `eyJ` turns up inside names (`surveyJson.a.b`), so after a letter the second part must look
    // like JSON too. An unsigned token's third part is empty.
    always(r"(eyJ[\w-]*\.eyJ[\w-]*\.[\w-]*)|(?:\b|_)(eyJ[\w-]*\.[\w-]*\.[\w-]*(?:\.[\w-]+)*)"),
    // A private key that was cut short is secret to the end of the text.
    always(r"----[- ]BEGIN [A-Z\d ]*PRIVATE KEY(?s:.*?)(?:----[- ]END [A-Z\d ]*-+|\z)"),
    // A password's hash, and a licence key.
    always(r"\$(?:[156y]|2[abxy]|apr1|argon2\w+|scrypt|pbkdf2[\w-]*)\$[\w$./+=,-]{12,}"),
    Pattern(r"\b[A-Z\d]{5}(?:-[A-Z\d]{5}){4}\b", looks::generated),
    // HTTP's schemes of authentication.
    Pattern(r#"\b(?i:bearer)[ \t]+["'`]?([^\s"'`&;,]{7,}[^\s"'`&;,.)\]}\\])"#, |token| {
        token.contains(|c: char| c.is_ascii_digit()) || looks::generated(token)
    }),
    Pattern(r"\b(?:Basic|NTLM|Negotiate) ([\w+/]{6,}=*)", |it| {
        it.ends_with('=') || looks::generated(it)
    }),
    // A user and a password, in addresses that are not URLs.
    Pattern(
        r#"(?:^|[\s"'=(])[\w.-]+:([^\s/"]\S*?)@(?:tcp\(|unix\(|\w[\w-]*[.:/]\w)"#,
        looks::password,
    ),
    Pattern(r"\w@[\w.-]+\.[a-z]+:([^\s/.]+)(?:\s|$)", |it| it.len() >= 6 && !looks::number(it)),
    Pattern(r"://([\w-]+)@", |user| user.len() >= 12 && looks::generated(user)),
    always(r"(?:jdbc:oracle:\w+:|\b(?:sqlplus|expdp|impdp)OPTIONS)\w+/([^\s@]+)"),
    always(r"(?:^|[\s\x22])[\w.*-]+:(?:\d{4,5}|\*):[A-Za-z_*][\w-]*:[\w*-]+:(\S+)"),
    always(r"\bWIFI:(?:[A-Z]:[^;\n]*;)*?P:((?:\\.|[^;\n])+)"),
    // Code and SQL that give a password by its position.
    always(
        r#"(?:(?i:auth) ?[=:] ?[(\[]|(?:Auth|Credentials?|[Ll]ogin|[Ss]ign_?[Ii]n|authenticate|jwt\.\w+|[Cc]onnect(?:ion)?)\()(?:[^,()\n]+, *)+?(?:"([^"\n]+)"|'([^'\n]+)') *[)\]]"#,
    ),
    always(
        r"(?i:\bidentified (?:with \w+ )?by (?:password )?)(?:('[^\n]*')|(\x22[^\n]*\x22)|(\S*[\d_]\S*))",
    ),
    always(r"(?m)(?:(?:^|> )(?:AUTH|PASS) |^\w+ LOGIN \S+ |::add-mask::)(\S+(?: \S+)?)\r?$"),
    // Programs' short options.
    always(r"\b(?:mysql\w*|mariadb[\w-]*|7za?|unrar|rar)OPTIONS-pARGUMENT"),
    always(r"\b(?:sshpass|login|twine|mongo\w*)OPTIONS-p ?ARGUMENT"),
    always(r"\b(?:sqlcmd|bcp|zip|unzip|mosquitto_\w+|ipmitool)OPTIONS-P ?ARGUMENT"),
    always(
        r"\b(?:redis-cliOPTIONS-a|ldap\w+OPTIONS-w|opensslOPTIONS-[kK]|curlOPTIONS-b|snmp\w+OPTIONS-[cAX]) ARGUMENT",
    ),
    always(
        r#"\s(?:-[a-zA-Z]*[uU] ?|-a |--(?:proxy-)?user[ =]|--auth[ =])(?:"[^\s:"]*:([^"\n]+)|'[^\s:']*:([^'\n]+)|(?:[A-Za-z][\w.@\\-]*)?[:%](\S+))"#,
    ),
    always(
        r"\b(?:htpasswd -\w*b\w*(?: -\S+)* \S+ \S+|ConvertTo-SecureString(?: -String)?|rabbitmqctl (?:add_user|change_password) \S+|net user \S+|net useOPTIONS/user:\S+|snmp-server community|r[ow]community6?|wpa_passphrase \S+|ssh-keygenOPTIONS-[NP]) ARGUMENT",
    ),
    always(
        r"\b(?:echo|printf)(?: -\w+)? ARGUMENT *\|[^\n|]*?(?:passwd|-stdin|sudo -S|--with-token|secret)",
    ),
    always(r"(?i:\b(?:digits|number) (?:on|from) the back[a-z ]*?(?:are|is|:) )(\d{3,4})\b"),
    always(r"\s[-/][uU][ :]\S*[A-Za-z]\S* (?:-[pP] |/p:)(\S*[^\s\d:./]\S*)"),
    Pattern(r"\s-p (\S+)", |word| looks::password(word) && !word.contains(['/', ':', '$'])),
    // What a command puts into a store of secrets is secret under any name: all from its first
    // value on, or the word after the entry's name.
    always(
        r"STOREOPTIONS(?:(?:[\w.]|--from-literal=)[\w.-]*=|(?:-[bw]|--(?:body|value))[ =])((?:[^\n\\]|\\\r?\n?)+)",
    ),
    always(r#"STORE \S*[A-Z_/:]\S* (?:"([^"\n]+)"|'([^'\n]+)'|([^\s=\\-][^\s=]*=*)(?:\s|$))"#),
    // One-time codes, and secrets that a sentence names only afterwards.
    always(
        r"(?i:\b(?:(?:your|the|my) code(?:(?: \w+){0,4} (?:is|was):?|:)|(?:use|enter) (?:the )?code:?) )(\d{3}[ -]?\d{3,5})\b",
    ),
    always(r"(?i:\b(?:security|secret) question\b[^\n]*?\s+answer(?::| is) *)([^\n]+)"),
    always(r"\b(?:phrase|words|mnemonic|seed) (?:is|are|was) ((?:[a-z]{3,8} ){11,}[a-z]+)"),
    // A bank's routing number, and the account that comes with it.
    always(
        r"(?i:\b(?:routing|aba)[ :#]+)(\d{9}(?:\D{1,20}\d{6,17})?)\b|(?i:\bacct[ .:#]+)(\d{6,17})\b",
    ),
    Pattern(
        r"(\S+) \(?(?:is|was|as|for|that's|which is) (?:your|my|the|her|his|their) (?:\w+ ){0,2}(?i:password|passcode|code|pin|otp|token)\b",
        |word| {
            looks::password(word)
                || (word.len() >= 4 && word.bytes().all(|byte| byte.is_ascii_digit()))
        },
    ),
    Pattern(
        r"(?i:\b(?:log ?in|sign in|logged in|user(?:name)?)(?: with| as| is|:)? )\S+ ?/ ?(\S+)",
        looks::password,
    ),
    // Numbers in the less usual spellings, which only a checksum tells from other text.
    Pattern(r"\b\d{4}(?:[\s./_-]{1,3}\d{4}){3}\b", numbers::spells_card),
    Pattern(r"\b3\d{3}[\s./_-]{1,3}\d{6}[\s./_-]{1,3}\d{5}\b", numbers::spells_card),
    Pattern(
        r"\b[A-Za-z]{2}\d\d(?:[ -][A-Za-z\d]{4})?(?:[ -]\d{4}){2,6}(?:[ -]\d{1,3})?\b",
        numbers::spells_iban,
    ),
    // Webhooks, whose address is their key.
    always(
        r"(?:hooks\.slack\.com/\w+|discord(?:app)?\.com/api/webhooks|webhook\.office\.com|hooks\.zapier\.com)/([\w/@-]+)",
    ),
];

/// Every pattern at once.
static ANY: LazyLock<RegexSet> = LazyLock::new(|| {
    let mut set = RegexSetBuilder::new(sources());
    #[expect(clippy::expect_used, reason = "the patterns are constants, and tested")]
    set.dfa_size_limit(CACHE_BYTES).build().expect("valid patterns")
});

static COMPILED: [OnceLock<Regex>; PATTERNS.len()] = [const { OnceLock::new() }; PATTERNS.len()];

impl Pattern {
    fn source(&self) -> String {
        [
            ("STORE", STORE),
            ("OPTIONS", r"(?:[^\n|;]|\\\n)*?\s"),
            ("ARGUMENT", r#"(?:"([^"\n]+)"|'([^'\n]+)'|(\S+))"#),
            (r"\b", r"(?-u:\b)"),
            (r"\d", "[0-9]"),
            (r"\D", "[^0-9]"),
            (r"\s", "[[:space:]]"),
            (r"\S", "[[:^space:]]"),
            (r"\w", "[[:word:]]"),
        ]
        .iter()
        .fold(self.0.to_owned(), |source, (short, long)| source.replace(short, long))
    }
}

pub(super) fn sources() -> impl Iterator<Item = String> {
    PATTERNS.iter().map(Pattern::source)
}

pub(super) fn find(text: &str, mut found: impl FnMut(Range<usize>)) {
    /// `eyJ.a.`: many strings in JSON are too short to be worth a search.
    const SHORTEST: usize = 6;

    if text.len() < SHORTEST || !ANY.is_match(text) {
        return;
    }
    for index in ANY.matches(text) {
        let pattern @ Pattern(_, is_secret) = &PATTERNS[index];
        let regex = COMPILED[index].get_or_init(|| compile(&pattern.source()));
        for groups in regex.captures_iter(text) {
            let secret = groups.iter().skip(1).flatten().next().unwrap_or(groups.get_match());
            if is_secret(secret.as_str()) {
                found(secret.range());
            }
        }
    }
}
