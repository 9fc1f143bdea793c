//! The one parser: RFC 8259 in one pass, refusing duplicate keys and lone surrogates.

use std::hint::cold_path;

use super::document::{Document, Kind, Node};
use super::keys::{self, Filter};
use super::trailing::TrailingHash;
use super::{JsonError, JsonErrorKind, Wanted, number, string};

pub(super) struct Parser<'t, 'h> {
    bytes: &'t [u8],
    document: Document<'t>,
    hash: &'h mut TrailingHash,
    too_deep: bool,
    // These two rank below a syntax error anywhere in the text, so they wait for its end.
    repeated_key: Option<(usize, Node)>,
    lone_surrogate: Option<usize>,
}

/// The offset just after what was read, or the offset at which reading failed.
type Step = Result<usize, usize>;

impl<'t, 'h> Parser<'t, 'h> {
    #[inline(always)]
    pub(super) fn parse(
        bytes: &'t [u8],
        wanted: &Wanted,
        (limit, depth): (usize, usize),
        hash: &'h mut TrailingHash,
    ) -> Result<Document<'t>, JsonError> {
        let limit = limit.min(u32::MAX as usize / 2);
        if bytes.len() > limit {
            return Err(JsonError::new(JsonErrorKind::TooLarge { limit }, limit));
        }
        let text = simdutf8::basic::from_utf8(bytes).map_err(|_| not_utf8(bytes))?;
        let nodes = Vec::with_capacity((bytes.len() / 6).clamp(1, 4096));
        let mut parser = Self {
            bytes,
            document: Document { text: text.into(), unescaped: Vec::new(), nodes },
            hash,
            too_deep: false,
            repeated_key: None,
            lone_surrogate: None,
        };
        parser.whole_text(wanted, depth).map(|()| parser.document)
    }

    fn whole_text(&mut self, wanted: &Wanted, depth: usize) -> Result<(), JsonError> {
        let bytes = self.bytes;
        let end = self.value(bytes, 0, wanted, depth).map(|end| token(bytes, end).0);
        let (kind, offset) = match (end, self.repeated_key, self.lone_surrogate) {
            (Err(at), ..) if self.too_deep => (JsonErrorKind::TooDeep, at),
            (Err(at), ..) => (JsonErrorKind::Syntax, at),
            (Ok(trailing), ..) if trailing < bytes.len() => (JsonErrorKind::Syntax, trailing),
            (_, Some((at, key)), _) => (
                JsonErrorKind::DuplicateMember { key: string::quoted(self.document.bytes(key)) },
                at,
            ),
            (_, _, Some(at)) => (JsonErrorKind::LoneSurrogate, at),
            (Ok(_), None, None) => return Ok(()),
        };
        Err(JsonError::new(kind, offset))
    }

    /// Reads a value that may be `depth` levels deep, and adds its nodes if anything of it is wanted.
    #[inline(always)]
    fn value(&mut self, bytes: &[u8], at: usize, wanted: &Wanted, depth: usize) -> Step {
        let (start, first) = token(bytes, at);
        let (kind, end) = match first {
            b'"' => {
                let stop = self.plain_run(bytes, start + 1);
                return self.string(bytes, start + 1, stop, wanted);
            }
            b'{' | b'[' if matches!(wanted, Wanted::Embedded) => {
                (Kind::Embedded, embedded(bytes, start)?)
            }
            b'{' | b'[' if depth == 0 => {
                self.too_deep = true;
                return Err(start);
            }
            b'{' | b'[' => {
                // Nearly all of a text is wanted whole or not at all. Each case gets its own copy
                // of the loop, from which the compiler drops the questions about what to build.
                return match wanted {
                    Wanted::Nothing => self.container(start, || &Wanted::Nothing, depth - 1),
                    Wanted::Everything => self.container(start, || &Wanted::Everything, depth - 1),
                    Wanted::Deferred => self.deferred(start, depth - 1),
                    _ => self.container(start, || wanted, depth - 1),
                };
            }
            b't' => (Kind::True, word(bytes, start, *b"true")?),
            b'f' => (Kind::False, word(bytes, start, *b"false")?),
            b'n' => (Kind::Null, word(bytes, start, *b"null")?),
            _ => (Kind::Number, number::end(bytes, start)?),
        };
        if wanted.is_something() {
            self.document.nodes.push(Node::new(kind, start, end - start));
        }
        Ok(end)
    }

    #[inline(never)]
    fn container<'w>(
        &mut self,
        start: usize,
        wanted: impl Fn() -> &'w Wanted,
        depth: usize,
    ) -> Step {
        let (bytes, wanted) = (self.bytes, wanted());
        // Its own node comes first, but is known only once it closes.
        let slot = self.document.nodes.len();
        if wanted.is_something() {
            self.document.nodes.push(Node::SKIPPED);
        }
        let (kind, (count, end)) = match bytes.get(start) {
            Some(b'{') => (Kind::Object, self.members(bytes, start, wanted, depth)?),
            _ => (Kind::Array, self.items(bytes, start, wanted.item(), depth)?),
        };
        if !wanted.is_something() {
            self.document.nodes.truncate(slot);
        } else if let Some([container, inside @ ..]) = self.document.nodes.get_mut(slot..) {
            *container = Node::new(kind, count, inside.len());
        }
        Ok(end)
    }

    #[inline(never)]
    fn deferred(&mut self, start: usize, depth: usize) -> Step {
        let end = self.container(start, || &Wanted::Nothing, depth)?;
        self.document.nodes.push(Node::new(Kind::Deferred, start, end - start));
        Ok(end)
    }

    /// Reads an array. Gives how many items were built, and the offset after it.
    #[inline(always)]
    fn items(
        &mut self,
        bytes: &[u8],
        start: usize,
        each: &Wanted,
        depth: usize,
    ) -> Result<(usize, usize), usize> {
        let mut count = 0;
        let (mut at, mut next) = token(bytes, start + 1);
        while next != b']' {
            let end = self.value(bytes, at, each, depth)?;
            count += usize::from(each.is_something());
            self.hash.follow_reader::<1>(bytes, end);
            (at, next) = token(bytes, end);
            match next {
                b',' => at += 1,
                b']' => {}
                _ => return Err(at),
            }
        }
        Ok((count, at + 1))
    }

    /// Reads an object. Gives how many members it has, and the offset after it.
    #[inline(always)]
    fn members(
        &mut self,
        bytes: &[u8],
        start: usize,
        wanted: &Wanted,
        depth: usize,
    ) -> Result<(usize, usize), usize> {
        let first_node = self.document.nodes.len();
        let mut filter = Filter::default();
        let mut count = 0;
        let (mut at, mut next) = token(bytes, start + 1);
        if next == b'}' {
            return Ok((0, at + 1));
        }
        while next == b'"' {
            let stop = self.plain_run(bytes, at + 1);
            filter.add(bytes, at + 1, stop);
            let end = self.string(bytes, at + 1, stop, &Wanted::Everything)?;
            count += 1;
            let member = wanted.member(|| self.document.last_scalar());
            if wanted.is_something() && !member.is_something() {
                self.document.nodes.push(Node::SKIPPED);
            }
            let end = match token(bytes, end) {
                (colon, b':') => self.value(bytes, colon + 1, member, depth)?,
                (other, _) => return Err(other),
            };
            self.hash.follow_reader::<1>(bytes, end);
            match token(bytes, end) {
                (comma, b',') => (at, next) = token(bytes, comma + 1),
                (close, b'}') => {
                    if filter.may_have_a_repeat() {
                        self.look_for_a_repeat(first_node, count);
                    }
                    return Ok((count, close + 1));
                }
                (other, _) => return Err(other),
            }
        }
        Err(at)
    }

    #[inline(never)]
    fn look_for_a_repeat(&mut self, first_node: usize, count: usize) {
        // An inner object closes first, but its repeat may stand later in the text.
        if let Some(key) = keys::first_repeat(&self.document, first_node, count)
            && let at = self.document.offset_of_string(key)
            && self.repeated_key.is_none_or(|(known, _)| at < known)
        {
            self.repeated_key = Some((at, key));
        }
    }

    /// Reads the rest of a string, whose first plain run goes from `start` to `stop`.
    #[inline(always)]
    fn string(&mut self, bytes: &[u8], start: usize, stop: usize, wanted: &Wanted) -> Step {
        if bytes.get(stop) != Some(&b'"') {
            cold_path();
            return self.escaped_string(start, stop, wanted);
        }
        if wanted.is_something() {
            self.document.nodes.push(Node::new(Kind::Plain, start, stop - start));
        }
        Ok(stop + 1)
    }

    #[inline(never)]
    fn escaped_string(&mut self, start: usize, stop: usize, wanted: &Wanted) -> Step {
        if !wanted.includes_text() {
            let end = self.escapes::<false>(start, stop)?;
            let quoted = Node::new(Kind::Deferred, start - 1, end - start + 1);
            self.document.nodes.extend(wanted.is_something().then_some(quoted));
            return Ok(end);
        }
        let decoded = self.document.begin_unescaped(start - 1);
        let end = self.escapes::<true>(start, stop)?;
        let length = self.document.unescaped.len() - decoded;
        self.document.nodes.push(Node::new(Kind::Unescaped, decoded, length));
        Ok(end)
    }

    /// Reads on from `stop`, the end of a string's first plain run, and decodes it if it is kept.
    fn escapes<const KEEP: bool>(&mut self, mut run: usize, mut stop: usize) -> Step {
        let bytes = self.bytes;
        loop {
            if KEEP {
                string::append_run(&mut self.document.unescaped, bytes, run..stop);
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
                if KEEP {
                    string::push_code_point(&mut self.document.unescaped, code);
                }
                run = end;
                self.hash.follow_reader::<2>(bytes, run);
            }
            stop = self.plain_run(bytes, run);
        }
    }

    /// The offset of the next quote, backslash or control character, or of the text's end.
    #[inline(always)]
    fn plain_run(&mut self, bytes: &[u8], mut at: usize) -> usize {
        loop {
            match string::scan(bytes, at) {
                Ok(stop) => return stop,
                Err(next) => at = next,
            }
            // Inside a long string there is less to overlap, and fewer calls are worth more.
            self.hash.follow_reader::<2>(bytes, at);
        }
    }
}

/// The first byte from `at` on that is not white space, and its offset. Past the end it is NUL,
/// which no token starts with.
#[inline(always)]
fn token(bytes: &[u8], mut at: usize) -> (usize, u8) {
    if let Some(&byte @ b'!'..) = bytes.get(at) {
        return (at, byte);
    }
    cold_path();
    loop {
        match bytes.get(at) {
            Some(b' ' | b'\n' | b'\r' | b'\t') => at += 1,
            other => return (at, other.copied().unwrap_or(0)),
        }
    }
}

#[inline(always)]
fn word<const N: usize>(bytes: &[u8], at: usize, word: [u8; N]) -> Step {
    if bytes.get(at..at + N) == Some(&word) { Ok(at + N) } else { Err(at) }
}

/// Finds the end of the array or object at `at` by its brackets, and checks nothing else.
fn embedded(bytes: &[u8], mut at: usize) -> Step {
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

#[cold]
pub(super) fn not_utf8(bytes: &[u8]) -> JsonError {
    let valid = simdutf8::compat::from_utf8(bytes).map_or_else(|e| e.valid_up_to(), str::len);
    JsonError::new(JsonErrorKind::NotUtf8, valid)
}
