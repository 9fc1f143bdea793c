//! A question's wording: what it offers, where it can be sent, and whether a request has it.

use std::fmt;
use std::sync::{Arc, OnceLock};

use foldhash::HashSet;
use serde::Serialize;
use smol_str::{SmolStr, ToSmolStr};

use super::Layout;
use super::wording::{is_openai, kind, reworded, said};
use crate::json::{
    self, AsWritten, Digest, Document, Each, Exact, Json, JsonError, Value, Wanted, object,
};
use crate::normalize::Dialect;
use crate::record::Provider;

/// The most options that any vendor takes.
const MOST_OPTIONS: usize = 255;
const MOST_OPENAI_LEVELS: usize = 10;

/// A question as a request words it, in either shape. It is cheap to clone.
///
/// ```
/// use curbi_decisions::Question;
///
/// let ours = Question::from_json(r#"{"type": "noul", "instructions": "Is it spam?"}"#)?;
/// let openai = Question::from_json(r#"{"type": "predicate", "instructions": "Is it spam?"}"#)?;
/// assert_eq!(ours.digest(), openai.digest());
/// assert!(Question::from_json(r#"{"type": "choice", "criteria": {"yes": null}}"#).is_err());
/// # Ok::<(), curbi_decisions::QuestionError>(())
/// ```
#[derive(Clone)]
pub struct Question(Arc<Inner>);

struct Inner {
    given: Document<'static>,
    options: Vec<SmolStr>,
    digest: Digest,
    /// The wording for each [`Layout`], made on first use.
    wordings: [OnceLock<Result<Document<'static>, &'static str>>; Layout::Openai as usize + 1],
}

/// A question that is worded wrongly, or cannot be sent to a provider.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct QuestionError(String);

impl From<&str> for QuestionError {
    fn from(cause: &str) -> Self {
        Self(cause.to_owned())
    }
}

impl From<JsonError> for QuestionError {
    fn from(error: JsonError) -> Self {
        Self(error.to_string())
    }
}

impl Question {
    /// Reads a question from JSON text.
    ///
    /// # Errors
    ///
    /// If it is no yes-or-no question, choice or score with two or more options.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self, QuestionError> {
        Self::read(Document::parse(json.as_ref())?.root())
    }

    /// Reads a question from the JSON that `wording` serializes to. `serde_json::Value` sorts a
    /// choice's options.
    ///
    /// # Errors
    ///
    /// See [`from_json`](Self::from_json).
    pub fn new(wording: &(impl Serialize + ?Sized)) -> Result<Self, QuestionError> {
        Self::from_json(json::text_of(wording))
    }

    pub(crate) fn read(question: Value<'_>) -> Result<Self, QuestionError> {
        let options = options(question)?;
        // One shape stands for both wherever it can, so that the digest does not depend on which was pasted.
        let usual = reworded(question, Layout::Systemone)
            .or_else(|_| reworded(question, Layout::Openai))?;
        let usual = Document::parse(usual.as_bytes())?;
        // The canonical form sorts criteria, so the options come apart.
        let (said, offered) = (Exact(usual.root()), Each(&options));
        let digest = object! { "question": said, "options": offered }.canonical_digest();
        let given = parsed(AsWritten(question).to_text())?;
        Ok(Self(Arc::new(Inner { given, options, digest, wordings: Default::default() })))
    }

    /// The answers that it offers, in order.
    pub fn options(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.0.options.iter().map(SmolStr::as_str)
    }

    /// A digest of all that a model is told, the order of the options included. It is the same in
    /// either shape.
    pub fn digest(&self) -> Digest {
        self.0.digest
    }

    #[cfg(feature = "eval")]
    pub(crate) fn root(&self) -> Value<'_> {
        self.0.given.root()
    }

    /// The question as it was given.
    pub fn to_json(&self) -> String {
        self.0.given.text().to_owned()
    }

    #[inline]
    pub(super) fn wording(&self, layout: Layout) -> Result<&Document<'static>, &'static str> {
        let wording = self.0.wordings.get(layout as usize).ok_or("its layout is unknown")?;
        let make =
            || parsed(reworded(self.0.given.root(), layout)?).map_err(|_| "it repeats a member");
        wording.get_or_init(make).as_ref().map_err(|lost| *lost)
    }

    /// Checks that `provider` takes it under this `id`, as far as its vendor says.
    pub(crate) fn check_provider(
        &self,
        id: &str,
        provider: &Provider,
    ) -> Result<(), QuestionError> {
        let dialect = Dialect::of(provider.as_str());
        let question = self.wording(Layout::for_model(provider, ""))?.root();
        let instructions = question.get("instructions");
        let mut criteria = question.get("criteria").into_iter().flat_map(Value::children);
        let is_score = kind(question) == Some("score");
        let most = if is_score {
            dialect.map_or(MOST_OPENAI_LEVELS, Dialect::most_levels)
        } else {
            MOST_OPTIONS
        };
        let is_keyed = question.get("criteria").and_then(Value::as_object).is_some();
        let is_word = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');

        Err(QuestionError(match dialect {
            _ if self.0.options.len() > most => format!("it takes at most {most} options"),
            None if instructions.is_none() => "it needs instructions".into(),
            Some(Dialect::Google)
                if instructions.and_then(Value::as_str).is_none_or(str::is_empty) =>
            {
                "it needs instructions, as text".into()
            }
            Some(Dialect::Google) if criteria.any(|it| !it.is_string() && !it.is_null()) => {
                "it takes only text in criteria".into()
            }
            Some(Dialect::Google) if !id.bytes().all(is_word) => {
                "it takes only letters, digits, _ and - in an id".into()
            }
            Some(Dialect::Fastino) if instructions.is_some_and(|it| !it.is_string()) => {
                "it takes only text as instructions".into()
            }
            Some(dialect) if is_score && is_keyed && !dialect.takes_keyed_levels() => {
                "it takes a score's levels only as a list".into()
            }
            _ => return Ok(()),
        }))
    }

    /// How `asked`, from a request in this `layout`, differs. It quotes nothing but members' and
    /// options' names.
    #[inline]
    pub(crate) fn difference(&self, asked: Value<'_>, layout: Layout) -> Option<String> {
        match self.wording(layout) {
            Ok(wording) if asked.is_written_as(wording.text()) => None,
            Ok(wording) => difference(wording.root(), asked),
            Err(lost) => Some(format!("it is in the other shape, and {lost}")),
        }
    }
}

fn parsed(json: String) -> Result<Document<'static>, JsonError> {
    Document::parse_owned(json.into_bytes(), &Wanted::Everything)
}

fn options(question: Value<'_>) -> Result<Vec<SmolStr>, QuestionError> {
    let listed = |list: &str, key: &str| -> Option<Vec<SmolStr>> {
        let name = |item: Value<'_>| {
            let name = item.get(key)?;
            name.parsed().or_else(|| Some(name.as_bool()?.to_smolstr()))
        };
        question.get(list)?.as_array()?.iter().map(name).collect()
    };
    let criteria = question.get("criteria");
    let options = match (kind(question), is_openai(question)) {
        (Some("noul" | "boolean" | "predicate"), _) => vec!["true".into(), "false".into()],
        (Some("choice"), true) => {
            listed("choices", "value").ok_or("choices must be a list, each with a value")?
        }
        (Some("score"), true) => {
            listed("levels", "label").ok_or("levels must be a list, each with a label")?
        }
        (Some("choice"), false) => {
            let criteria = criteria.and_then(Value::as_object);
            let criteria =
                criteria.ok_or("a choice needs criteria, with a member for each option")?;
            criteria.iter().map(|(option, _)| option.into()).collect()
        }
        (Some("score"), false) => {
            let levels = criteria.map_or(0, |levels| levels.children().count());
            (0..levels).map(|level| level.to_smolstr()).collect()
        }
        _ => {
            return Err(
                "a question is an object whose type is noul, predicate, choice or score".into()
            );
        }
    };
    match options.iter().collect::<HashSet<_>>().len() {
        ..2 => Err("it must offer two options or more, or its answer says nothing".into()),
        distinct if distinct < options.len() => Err("it offers an option twice".into()),
        _ => Ok(options),
    }
}

fn difference(wording: Value<'_>, asked: Value<'_>) -> Option<String> {
    for (key, value) in said(asked) {
        let Some(expected) = wording.get(key) else { return Some(format!("it adds {key}")) };
        let found = match (key, kind(wording)) {
            ("criteria", Some("choice")) => choice_difference(expected, value),
            ("criteria", Some("noul" | "boolean"))
                if said(value).count() == said(expected).count() =>
            {
                said(expected)
                    .any(|(side, meaning)| !value.get(side).is_some_and(|it| it.equals(meaning)))
                    .then(|| "it has other criteria".into())
            }
            _ if expected.equals(value) => None,
            ("type", _) => Some("it has another type".into()),
            _ => Some(format!("it has other {key}")),
        };
        if found.is_some() {
            return found;
        }
    }
    let is_missing = |(key, _): &(&str, Value<'_>)| asked.get(key).is_none_or(Value::is_null);
    wording.members().find(is_missing).map(|(key, _)| format!("it lacks {key}"))
}

/// Unlike any other object's members, a choice's options must keep their order.
fn choice_difference(expected: Value<'_>, asked: Value<'_>) -> Option<String> {
    let (mut ours, mut theirs) = (expected.as_object()?.iter(), asked.members());
    loop {
        match (ours.next(), theirs.next()) {
            (None, None) => return None,
            (Some((option, meaning)), Some((name, text))) if option == name => {
                if !meaning.equals(text) {
                    return Some(format!("its criteria describe option {option} otherwise"));
                }
            }
            (Some((option, _)), _) if asked.get(option).is_none() => {
                return Some(format!("its criteria lack option {option}"));
            }
            (_, Some((name, _))) if expected.get(name).is_none() => {
                return Some(format!("its criteria add option {name}"));
            }
            _ => return Some("its criteria have the options in another order".into()),
        }
    }
}

/// Two questions are equal when their digests are.
impl PartialEq for Question {
    fn eq(&self, other: &Self) -> bool {
        self.digest() == other.digest()
    }
}

impl Eq for Question {}

impl fmt::Debug for Question {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Question").field(&format_args!("{}", self.0.given.text())).finish()
    }
}
