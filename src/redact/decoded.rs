//! Text as a reader would see it: without colour codes and inline markup, and with its escapes
//! undone. The rules then need to know only one spelling.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::class::Class;
use super::compile;

/// The first bytes of the disguises, among a few others.
const STARTS: Class = Class(&[
    0x1b..=0x1b,
    b'%'..=b'&',
    b'<'..=b'<',
    b'\\'..=b'^',
    0xc2..=0xc2,
    0xe2..=0xe3,
    0xef..=0xef,
]);

static DISGUISE: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"(?:\x1b|\\(?:e|033|x1[bB]|u001[bB])|\^\[)\[[0-9;]*[A-Za-z]",
        r"%[0-7][[:xdigit:]]|\\x[0-7][[:xdigit:]]|\\u00[0-7][[:xdigit:]]|\\[nrt]",
        r"&(?:quot|apos|amp|lt|gt|nbsp|#[0-9]{2,3}|#x[[:xdigit:]]{2});",
        r"</?(?:b|i|em|strong|code|kbd|span|td|th|tr|thead|tbody|table|br)(?: [^<>]*)?/?>",
        r"[\u{ad}\u{200b}-\u{200d}\u{2060}\u{feff}‘“”«»「」\u{ff01}-\u{ff5e}]",
    ];
    compile(&format!("^(?:{})", forms.join("|")))
});

pub(super) struct Decoded {
    pub(super) text: String,
    /// For each replacement in order, its place in `text` and in the original.
    replacements: Vec<(Range<usize>, Range<usize>)>,
}

impl Decoded {
    /// `None` if there is nothing to decode.
    pub(super) fn of(original: &str) -> Option<Self> {
        let (mut text, mut replacements, mut done) = (String::new(), Vec::new(), 0);
        while let Some(span) = next_disguise(original, done) {
            let (between, disguise) = (&original[done..span.start], &original[span.clone()]);
            // A row of an HTML table becomes one line, however its source is laid out.
            if !(disguise.starts_with("<t") && between.trim_ascii().is_empty()) {
                text.push_str(between);
                done = span.start;
            }
            let start = text.len();
            text.extend(meaning(disguise));
            replacements.push((start..text.len(), done..span.end));
            done = span.end;
        }
        if replacements.is_empty() {
            return None;
        }
        text.push_str(&original[done..]);
        Some(Self { text, replacements })
    }

    /// Where a span of the decoded text stands in the original.
    pub(super) fn original(&self, span: Range<usize>) -> Range<usize> {
        let shifted = |at: usize, passed: usize| match self.replacements[..passed].last() {
            Some((decoded, original)) => original.end + (at - decoded.end),
            None => at,
        };
        let before_start = self.replacements.partition_point(|(it, _)| it.end <= span.start);
        let before_end = self.replacements.partition_point(|(it, _)| it.start < span.end);
        shifted(span.start, before_start)..shifted(span.end, before_end)
    }
}

fn next_disguise(text: &str, mut from: usize) -> Option<Range<usize>> {
    loop {
        let start = STARTS.find(text, from)?;
        match DISGUISE.find(&text[start..]) {
            Some(disguise) => return Some(start..start + disguise.end()),
            None => from = start + 1,
        }
    }
}

/// The character that a disguise stands for, if any.
fn meaning(disguise: &str) -> Option<char> {
    /// How far the full-width forms of East Asian text are from ASCII.
    const FULL_WIDTH: u32 = 0xfee0;

    let code = |digits, radix| u32::from_str_radix(digits, radix).ok().and_then(char::from_u32);
    match disguise {
        "&quot;" | "“" | "”" | "«" | "»" | "「" | "」" => Some('"'),
        "&apos;" | "‘" => Some('\''),
        "&amp;" => Some('&'),
        "&lt;" => Some('<'),
        "&gt;" => Some('>'),
        "&nbsp;" => Some(' '),
        r"\n" | "</tr>" | "<br>" | "<br/>" | "<br />" => Some('\n'),
        r"\r" => Some('\r'),
        r"\t" => Some('\t'),
        "</td>" | "</th>" => Some('|'),
        _ if disguise.contains(['[', '<']) => None,
        _ => match disguise.trim_end_matches(';').as_bytes() {
            [b'%' | b'\\', ..] => code(&disguise[disguise.len() - 2..], 16),
            [b'&', b'#', b'x', ..] => code(&disguise[3..disguise.len() - 1], 16),
            [b'&', b'#', ..] => code(&disguise[2..disguise.len() - 1], 10),
            _ => {
                let wide = disguise.chars().next().filter(|c| *c > '\u{ff00}')?;
                char::from_u32(u32::from(wide) - FULL_WIDTH)
            }
        },
    }
}
