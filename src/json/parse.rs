//! The one parser: RFC 8259 in one pass, refusing duplicate keys and lone surrogates.

use sha2::{Digest as _, Sha256};

use super::document::{Document, Kind, Node};
use super::keys::{Keys, Repeat};
use super::{JsonError, JsonErrorKind, MAX_DEPTH, Wanted, number, string};

/// How far the hasher may fall behind. SHA-256 is one long chain of dependent instructions, so
/// the processor can parse the next bytes while it waits for the last ones' hash.
const HASH_STRIDE: usize = 128;

pub(super) struct Parser<'t, 'h> {
    text: &'t str,
    nodes: Vec<Node>,
    unescaped: Vec<u8>,
    keys: Keys,
    hasher: Option<&'h mut Sha256>,
    /// The hasher has had all but the last stride of the bytes before this offset.
    hash_at: usize,
    too_deep: bool,
    // These two rank below a syntax error anywhere in the text, so they wait for its end.
    repeat: Option<Repeat>,
    lone_surrogate: Option<usize>,
}

/// The offset just after what was read, or the offset at which reading failed.
type Step = Result<usize, usize>;

impl<'t, 'h> Parser<'t, 'h> {
    #[inline]
    pub(super) fn new(
        bytes: &'t [u8],
        limit: usize,
        hasher: Option<&'h mut Sha256>,
    ) -> Result<Self, JsonError> {
        let limit = limit.min(u32::MAX as usize);
        if bytes.len() > limit {
            return Err(JsonError::new(JsonErrorKind::TooLarge { limit }, limit));
        }
        Ok(Self {
            text: simdutf8::basic::from_utf8(bytes).map_err(|_| not_utf8(bytes))?,
            nodes: Vec::with_capacity((bytes.len() / 6).clamp(1, 4096)),
            unescaped: Vec::new(),
            keys: Keys::default(),
            hash_at: if hasher.is_some() { HASH_STRIDE } else { usize::MAX },
            hasher,
            too_deep: false,
            repeat: None,
            lone_surrogate: None,
        })
    }

    #[inline]
    pub(super) fn document(mut self, wanted: &Wanted) -> Result<Document<'t>, JsonError> {
        let end = self.value(0, wanted, 0).and_then(|end| match self.token(end) {
            (end, None) => Ok(end),
            (trailing, Some(_)) => Err(trailing),
        });
        if let Some(fault) = self.worst_fault(end) {
            return Err(fault);
        }
        if let Some(hasher) = self.hasher {
            hasher.update(self.text.as_bytes().get(self.hash_at - HASH_STRIDE..).unwrap_or(&[]));
        }
        Ok(Document { text: self.text, unescaped: self.unescaped, nodes: self.nodes })
    }

    #[inline]
    fn worst_fault(&mut self, end: Step) -> Option<JsonError> {
        let (kind, offset) = match (end, self.repeat.take(), self.lone_surrogate) {
            (Err(at), ..) if self.too_deep => (JsonErrorKind::TooDeep, at),
            (Err(at), ..) => (JsonErrorKind::Syntax, at),
            (_, Some(Repeat { key, offset }), _) => {
                (JsonErrorKind::DuplicateMember { key: string::quoted(&key) }, offset)
            }
            (_, _, Some(at)) => (JsonErrorKind::LoneSurrogate, at),
            (Ok(_), None, None) => return None,
        };
        Some(JsonError::new(kind, offset))
    }

    /// The first byte from `at` on that is not white space, and its offset.
    #[inline]
    fn token(&self, mut at: usize) -> (usize, Option<u8>) {
        loop {
            match self.text.as_bytes().get(at).copied() {
                Some(byte) if byte > b' ' => return (at, Some(byte)),
                Some(b' ' | b'\n' | b'\r' | b'\t') => at += 1,
                other => return (at, other),
            }
        }
    }

    #[expect(clippy::inline_always, reason = "a scalar in a container then costs no call")]
    #[inline(always)]
    fn value(&mut self, at: usize, wanted: &Wanted, depth: usize) -> Step {
        let (start, first) = self.token(at);
        let scalar = |kind, end| (Node::new(kind, start, end - start), end);
        let (node, end) = match first {
            Some(b'"') => self.string(start, wanted.includes_text())?,
            Some(b'{' | b'[') if matches!(wanted, Wanted::Embedded) => {
                scalar(Kind::Embedded, self.embedded(start)?)
            }
            Some(b'{' | b'[') if depth == MAX_DEPTH => {
                self.too_deep = true;
                return Err(start);
            }
            Some(b'{') => return self.object(start, wanted, depth + 1),
            Some(b'[') => return self.array(start, wanted, depth + 1),
            Some(b't') => scalar(Kind::True, self.word(start, *b"true")?),
            Some(b'f') => scalar(Kind::False, self.word(start, *b"false")?),
            Some(b'n') => scalar(Kind::Null, self.word(start, *b"null")?),
            _ => scalar(Kind::Number, number::end(self.text.as_bytes(), start)?),
        };
        if wanted.is_something() {
            self.nodes.push(node);
        }
        Ok(end)
    }

    #[inline]
    fn word<const N: usize>(&self, at: usize, word: [u8; N]) -> Step {
        if self.text.as_bytes().get(at..at + N) == Some(&word) { Ok(at + N) } else { Err(at) }
    }

    fn array(&mut self, start: usize, wanted: &Wanted, depth: usize) -> Step {
        let slot = self.open(wanted);
        let item = wanted.item();
        let mut count = 0;
        let (mut at, mut next) = self.token(start + 1);
        if next != Some(b']') {
            loop {
                let end = self.value(at, item, depth)?;
                count += usize::from(item.is_something());
                self.hash_up_to(end);
                (at, next) = self.token(end);
                match next {
                    Some(b',') => at += 1,
                    Some(b']') => break,
                    _ => return Err(at),
                }
            }
        }
        self.close(slot, Kind::Array, count);
        Ok(at + 1)
    }

    fn object(&mut self, start: usize, wanted: &Wanted, depth: usize) -> Step {
        let slot = self.open(wanted);
        let mut keys = self.keys.open();
        let mut count = 0;
        let (mut at, mut next) = self.token(start + 1);
        if next != Some(b'}') {
            loop {
                if next != Some(b'"') {
                    return Err(at);
                }
                let (key, end) = self.string(at, true)?;
                let name = key.bytes(self.text.as_bytes(), &self.unescaped);
                self.keys.push(&mut keys, key, name, at);
                let member = wanted.member(name);
                if member.is_something() {
                    self.nodes.push(key);
                    count += 1;
                }
                let end = match self.token(end) {
                    (colon, Some(b':')) => self.value(colon + 1, member, depth)?,
                    (other, _) => return Err(other),
                };
                self.hash_up_to(end);
                (at, next) = self.token(end);
                match next {
                    Some(b',') => (at, next) = self.token(at + 1),
                    Some(b'}') => break,
                    _ => return Err(at),
                }
            }
        }
        // An inner object closes first, but its repeat may stand later in the text.
        if let Some(repeat) = self.keys.close(&keys, self.text.as_bytes(), &self.unescaped)
            && self.repeat.as_ref().is_none_or(|known| repeat.offset < known.offset)
        {
            self.repeat = Some(repeat);
        }
        self.close(slot, Kind::Object, count);
        Ok(at + 1)
    }

    /// Keeps a place for a container's node, which is known only once it closes.
    #[inline]
    fn open(&mut self, wanted: &Wanted) -> usize {
        let slot = self.nodes.len();
        if wanted.is_something() {
            self.nodes.push(Node::new(Kind::Null, 0, 0));
        }
        slot
    }

    #[inline]
    fn close(&mut self, slot: usize, kind: Kind, count: usize) {
        if let Some([container, inside @ ..]) = self.nodes.get_mut(slot..) {
            *container = Node::new(kind, count, inside.len());
        }
    }

    /// Reads the string whose opening quote is at `quote`.
    #[expect(clippy::inline_always, reason = "most strings end within a few instructions")]
    #[inline(always)]
    fn string(&mut self, quote: usize, keep: bool) -> Result<(Node, usize), usize> {
        let start = quote + 1;
        let stop = self.plain_run(start);
        if self.text.as_bytes().get(stop) == Some(&b'"') {
            let kind = if keep { Kind::Plain } else { Kind::Skipped };
            return Ok((Node::new(kind, start, stop - start), stop + 1));
        }
        let decoded = self.unescaped.len();
        let end = self.escaped_string(start, stop, keep)?;
        let kind = if keep { Kind::Unescaped } else { Kind::Skipped };
        Ok((Node::new(kind, decoded, self.unescaped.len() - decoded), end))
    }

    /// Reads on from `stop`, the end of a string's first plain run.
    #[inline(never)]
    fn escaped_string(&mut self, mut run: usize, mut stop: usize, keep: bool) -> Step {
        let bytes = self.text.as_bytes();
        if keep && self.unescaped.is_empty() {
            self.unescaped.reserve((bytes.len() - run).min(1 << 16));
        }
        loop {
            if keep {
                self.unescaped.extend_from_slice(bytes.get(run..stop).unwrap_or_default());
            }
            match bytes.get(stop) {
                Some(b'"') => return Ok(stop + 1),
                Some(b'\\') => run = stop,
                _ => return Err(stop),
            }
            while bytes.get(run) == Some(&b'\\') {
                let (code, end) = string::unescape(bytes, run).ok_or(run)?;
                if string::is_surrogate(code) {
                    self.lone_surrogate.get_or_insert(run);
                }
                if keep {
                    string::push_code_point(&mut self.unescaped, code);
                }
                run = end;
            }
            self.hash_up_to(run);
            stop = self.plain_run(run);
        }
    }

    /// The offset of the next quote, backslash or control character, or of the text's end.
    #[inline]
    fn plain_run(&mut self, mut at: usize) -> usize {
        loop {
            match string::scan(self.text.as_bytes(), at) {
                Ok(stop) => return stop,
                Err(next) => at = next,
            }
            self.hash_up_to(at);
        }
    }

    /// Finds the end of the array or object at `at` by its brackets, and checks nothing else.
    fn embedded(&self, mut at: usize) -> Step {
        let bytes = self.text.as_bytes();
        let mut depth = 0_usize;
        loop {
            match bytes.get(at).ok_or(at)? {
                b'{' | b'[' => depth += 1,
                b'}' | b']' if depth == 1 => return Ok(at + 1),
                b'}' | b']' => depth -= 1,
                b'"' => at = string::closing_quote(bytes, at).ok_or(at)?,
                _ => {}
            }
            at += 1;
        }
    }

    #[inline]
    fn hash_up_to(&mut self, at: usize) {
        if at >= self.hash_at {
            self.hash_a_stride();
        }
    }

    #[inline(never)]
    fn hash_a_stride(&mut self) {
        let stride = self.text.as_bytes().get(self.hash_at - HASH_STRIDE..self.hash_at);
        if let (Some(hasher), Some(stride)) = (&mut self.hasher, stride) {
            hasher.update(stride);
            self.hash_at += HASH_STRIDE;
        }
    }
}

#[cold]
fn not_utf8(bytes: &[u8]) -> JsonError {
    let valid = simdutf8::compat::from_utf8(bytes).map_or_else(|e| e.valid_up_to(), str::len);
    JsonError::new(JsonErrorKind::NotUtf8, valid)
}
