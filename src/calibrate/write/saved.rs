//! How a file was saved, so that its replacement is saved the same way.

use std::borrow::Cow;

const BOM: char = '\u{feff}';

pub(super) struct Saved {
    encoding: Encoding,
    /// Whether every line ends in CRLF. Mixed endings are left as they are.
    is_crlf: bool,
}

enum Encoding {
    Utf8,
    Utf8WithBom,
    Utf16(fn(u16) -> [u8; 2]),
}

impl Saved {
    /// `text` is what `bytes` decode to.
    pub(super) fn of(bytes: &[u8], text: &str) -> Self {
        let encoding = match bytes {
            [0xef, 0xbb, 0xbf, ..] => Encoding::Utf8WithBom,
            [0xff, 0xfe, ..] => Encoding::Utf16(u16::to_le_bytes),
            [0xfe, 0xff, ..] => Encoding::Utf16(u16::to_be_bytes),
            _ => Encoding::Utf8,
        };
        let crlf = text.matches("\r\n").count();
        Self { encoding, is_crlf: crlf > 0 && crlf == text.matches('\n').count() }
    }

    /// `text` with the line endings that an editor's new lines will have.
    pub(super) fn plain<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if self.is_crlf { text.replace("\r\n", "\n").into() } else { text.into() }
    }

    pub(super) fn bytes(&self, plain: &str) -> Vec<u8> {
        let text = if self.is_crlf { plain.replace('\n', "\r\n") } else { plain.to_owned() };
        match self.encoding {
            Encoding::Utf8 => text.into_bytes(),
            Encoding::Utf8WithBom => format!("{BOM}{text}").into_bytes(),
            Encoding::Utf16(bytes) => {
                format!("{BOM}{text}").encode_utf16().flat_map(bytes).collect()
            }
        }
    }
}
