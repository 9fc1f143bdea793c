//! Why an exchange is malformed. Every message here is the JavaScript adapter's, byte for byte.

use std::fmt;

use super::answer::Member;
use super::vendor_error;
use crate::json::{BOM, JsonError, JsonErrorKind, Value};
use crate::record::{Provider, QuestionType};
use crate::word::words;

/// The bytes that compressed data starts with.
const ZSTD: &[u8] = b"\x28\xb5\x2f\xfd";
const GZIP: &[u8] = b"\x1f\x8b";

/// An exchange that gives no records.
///
/// `Display` is the JavaScript adapter's message. It may quote a body, control characters and all,
/// so print it through [`Printable`](crate::Printable).
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("malformed: {}", .0.fault)]
pub struct Malformed(Box<Inner>);

#[derive(Debug, Clone, PartialEq, Eq)]
struct Inner {
    fault: Fault,
    kind: MalformedKind,
    vendor_text: Option<String>,
}

words! {
    /// One of an exchange's two bodies.
    pub enum Side {
        /// What the host sent.
        Request = "request",
        /// What the vendor returned.
        Response = "response",
    }
}

/// What is wrong with an exchange, as far as a host can do something about it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum MalformedKind {
    /// A body has no text.
    Empty,
    /// A body starts with a byte order mark, so something has saved it again.
    ByteOrderMark,
    /// A body is a web page, as proxies send when the vendor is down.
    HtmlPage,
    /// A body is compressed with zstd or gzip, as TypeSafe's SDKs do to a request of 1 KiB or more.
    Compressed,
    /// A body is a multipart form, as TypeSafe's SDKs send with images.
    Multipart,
    /// A body is not strict JSON in some other way: see [`Malformed::json_error`].
    Json,
    /// A body's bytes and its parsed value say different things.
    Disagreement,
    /// The provider does not answer in this shape.
    Provider,
    /// The response is the vendor's error: see [`Malformed::vendor_text`].
    VendorError,
    /// The request has answers and the response has questions, so each was given as the other.
    Swapped,
    /// The request is not one that the vendor takes.
    Request,
    /// The response does not answer the request.
    Response,
}

impl Malformed {
    /// A fault between two bodies that are both JSON.
    #[cold]
    pub(super) fn between(request: Value<'_>, response: Value<'_>, fault: Fault) -> Self {
        let vendor_text = vendor_error::text(response);
        let kind = if request.get("answers").is_some() && response.get("questions").is_some() {
            MalformedKind::Swapped
        } else if vendor_text.is_some() {
            MalformedKind::VendorError
        } else {
            fault.kind()
        };
        Self(Box::new(Inner { fault, kind, vendor_text }))
    }

    #[cold]
    pub(super) fn not_json(side: Side, error: JsonError, body: &[u8]) -> Self {
        let begins_as_json = body.trim_ascii_start().starts_with(b"{");
        let is_unreadable = matches!(error.kind(), JsonErrorKind::Syntax | JsonErrorKind::NotUtf8);
        let head = (is_unreadable && !begins_as_json).then(|| vendor_error::head(body));
        let has_mark = [BOM, b"\xff\xfe", b"\xfe\xff"].iter().any(|mark| body.starts_with(mark));
        let (kind, vendor_text) = match head.as_deref() {
            Some(_) if [ZSTD, GZIP].iter().any(|magic| body.starts_with(magic)) => {
                (MalformedKind::Compressed, None)
            }
            Some(form)
                if form.starts_with("--")
                    && form.to_ascii_lowercase().contains("content-disposition") =>
            {
                (MalformedKind::Multipart, None)
            }
            Some(_) if has_mark => (MalformedKind::ByteOrderMark, None),
            Some("") => (MalformedKind::Empty, None),
            Some(page) if vendor_error::is_html(page) => {
                (MalformedKind::HtmlPage, vendor_error::title(page))
            }
            Some(text) if side == Side::Response && text.starts_with(char::is_alphabetic) => {
                (MalformedKind::Json, Some(vendor_error::excerpt(text)))
            }
            _ => (MalformedKind::Json, None),
        };
        Self(Box::new(Inner { fault: Fault::Json(side, error), kind, vendor_text }))
    }

    /// What is wrong.
    pub fn kind(&self) -> MalformedKind {
        self.0.kind
    }

    /// The body that could not be read, if it was one body's text that failed.
    pub fn side(&self) -> Option<Side> {
        match self.0.fault {
            Fault::Json(side, _) | Fault::Disagree(side) => Some(side),
            _ => None,
        }
    }

    /// Why that body is not strict JSON.
    pub fn json_error(&self) -> Option<&JsonError> {
        match &self.0.fault {
            Fault::Json(_, error) => Some(error),
            _ => None,
        }
    }

    /// How many bytes of that body come before the fault.
    pub fn offset(&self) -> Option<usize> {
        self.json_error().map(JsonError::offset)
    }

    /// The vendor's own error message, a page's title, or the start of a reply in plain text.
    pub fn vendor_text(&self) -> Option<&str> {
        self.0.vendor_text.as_deref()
    }
}

impl From<Fault> for Malformed {
    fn from(fault: Fault) -> Self {
        Self(Box::new(Inner { kind: fault.kind(), fault, vendor_text: None }))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(super) enum Fault {
    #[error("{0}Bytes: {1}")]
    Json(Side, JsonError),
    #[error("{0}Bytes and {0} disagree")]
    Disagree(Side),
    #[error("systemone provider must be fastino or typesafe")]
    SystemoneProvider,
    #[error("{0} answers in the systemone shape; use normalizeSystemone")]
    DecisionsProvider(Provider),
    #[error("request needs model and questions")]
    Request,
    #[error("response needs answers")]
    Response,
    #[error("answers must match the requested questions exactly")]
    AnswersByKey,
    #[error("answers must match the requested questions one to one")]
    AnswersByPosition,
    #[error("question {0}")]
    QuestionNotObject(usize),
    #[error("answer {0}")]
    AnswerNotObject(usize),
    #[error("answer {index} does not match question {id}")]
    AnswerName { index: usize, id: String },
    #[error("question {0}{1}")]
    Question(String, Problem),
    #[error("{0}")]
    Unnamed(Problem),
}

impl Fault {
    fn kind(&self) -> MalformedKind {
        use Problem::{ChoiceCriteria, KeyedScoreCriteria, LevelCount, List, ScoreCriteria, Type};
        match self {
            Self::Json(..) => MalformedKind::Json,
            Self::Disagree(_) => MalformedKind::Disagreement,
            Self::SystemoneProvider | Self::DecisionsProvider(_) => MalformedKind::Provider,
            Self::Request
            | Self::QuestionNotObject(_)
            | Self::Question(
                _,
                Type(_) | ChoiceCriteria | ScoreCriteria | KeyedScoreCriteria | LevelCount(_)
                | List(..),
            ) => MalformedKind::Request,
            _ => MalformedKind::Response,
        }
    }
}

/// What is wrong with one question or its answer. Most of these messages follow `question ID`.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(super) enum Problem {
    #[error(" has no answer")]
    NoAnswer,
    #[error(" type {0}")]
    Type(String),
    #[error(": Choice criteria are an object keyed by option")]
    ChoiceCriteria,
    #[error(": Score criteria must be an ordered array")]
    ScoreCriteria,
    #[error(": Score criteria must be an ordered array or a numeric-key object")]
    KeyedScoreCriteria,
    #[error(": Score takes 1 to {0} levels")]
    LevelCount(usize),
    #[error(fmt = List::describe)]
    List(&'static List, ListProblem),
    #[error(": {provider} {question} answer needs {member}")]
    Needs { provider: Provider, question: QuestionType, member: Member },
    #[error(" answered as {0}")]
    AnsweredAs(String),
    #[error(": confidence must be a number in [0,1]")]
    Confidence,
    #[error(": {0} must be a number in [0,1]")]
    YesOrNo(Member),
    #[error(": choice must be a string")]
    Choice,
    #[error(": probabilities must be an object")]
    Probabilities,
    #[error(": GLiDE score is an integer level index")]
    GlideScore,
    #[error(": expected_level must be a number in 0..{0}")]
    ExpectedLevel(usize),
    #[error(": TypeSafe score is a number")]
    TypesafeScore,
    #[error(": legend must map each level index to the requested rubric")]
    Legend,
    #[error(" choice is not a declared choice")]
    UndeclaredChoice,
    #[error(" has no selected score")]
    NoSelectedScore,

    // The adapter does not say which question these are about.
    #[error("probability must be a number in [0,1]")]
    Probability,
    #[error("probabilities: an array of {{value, probability}}")]
    Entries,
    #[error("probabilities: entries are objects")]
    EntryNotObject,
    #[error("probabilities: value is not a declared choice")]
    EntryValue,
    #[error("probabilities: level index out of range")]
    EntryLevel,
    #[error("probabilities: each level needs the label of its declared level")]
    EntryLabel,
    #[error("probabilities: each entry needs a distinct value")]
    EntryRepeated,
}

impl Problem {
    #[cold]
    pub(super) fn in_question(self, id: &str) -> Fault {
        match self {
            Self::Probability
            | Self::Entries
            | Self::EntryNotObject
            | Self::EntryValue
            | Self::EntryLevel
            | Self::EntryLabel
            | Self::EntryRepeated => Fault::Unnamed(self),
            _ => Fault::Question(id.to_owned(), self),
        }
    }
}

/// One of the two lists in which OpenAI's shape declares options.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct List {
    pub(super) name: &'static str,
    pub(super) key: &'static str,
    pub(super) most: usize,
    pub(super) takes_booleans: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum ListProblem {
    Length,
    NeedsKey(usize),
    UnknownField(usize, String),
    Description(usize),
    ValueType(usize),
    Repeated,
}

impl List {
    pub(super) const CHOICES: Self =
        Self { name: "choices", key: "value", most: 255, takes_booleans: true };
    pub(super) const LEVELS: Self =
        Self { name: "levels", key: "label", most: 10, takes_booleans: false };

    fn describe(&self, problem: &ListProblem, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, key, most, takes_booleans } = self;
        write!(f, ": {name}")?;
        match problem {
            ListProblem::Length => write!(f, ": an array of 2 to {most}"),
            ListProblem::NeedsKey(index) => write!(f, "[{index}] needs {key}"),
            ListProblem::UnknownField(index, field) => {
                write!(f, "[{index}]: unknown field {field}")
            }
            ListProblem::Description(index) => write!(f, "[{index}].description: string"),
            ListProblem::ValueType(index) if *takes_booleans => {
                write!(f, "[{index}].{key}: string or boolean")
            }
            ListProblem::ValueType(index) => write!(f, "[{index}].{key}: string"),
            ListProblem::Repeated => write!(f, ": each {key} must be distinct"),
        }
    }
}
