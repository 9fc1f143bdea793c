//! Where a provider's request has its state and its questions.

use smol_str::{SmolStr, ToSmolStr};

use crate::json::Value;
use crate::normalize::Dialect;
use crate::record::{Provider, Shape};

/// The ways in which providers lay a request out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layout {
    /// `state`, and `questions` by id.
    Systemone,
    /// The same inside `input`, as Cloudflare takes other publishers' models.
    Wrapped,
    /// The state is text in `input`, and yes and no have descriptions.
    Google,
    /// A yes-or-no question is a `boolean`.
    Vercel,
    /// The state is text in `input`, and `questions` is a list.
    Openai,
}

impl Layout {
    /// The layout that `model` takes at `provider`. A label without a dialect takes OpenAI's.
    pub(crate) fn for_model(provider: &Provider, model: &str) -> Self {
        let is_anothers = model.contains('/') && !model.starts_with("@cf/");
        Self::of(Dialect::of(provider.as_str()), is_anothers)
    }

    #[inline]
    fn of(dialect: Option<Dialect>, is_wrapped: bool) -> Self {
        match dialect {
            None => Self::Openai,
            Some(Dialect::Cloudflare) if is_wrapped => Self::Wrapped,
            Some(Dialect::Google) => Self::Google,
            Some(Dialect::Vercel) => Self::Vercel,
            Some(_) => Self::Systemone,
        }
    }
}

/// A request that was sent, read as its provider reads it.
#[derive(Clone, Copy)]
pub(crate) struct Sent<'d> {
    pub(crate) layout: Layout,
    pub(crate) root: Value<'d>,
    questions: Option<Value<'d>>,
}

impl<'d> Sent<'d> {
    #[inline]
    pub(crate) fn new(provider: &Provider, root: Value<'d>) -> Self {
        let questions = root.get("questions");
        let is_list = questions.is_some_and(|questions| questions.as_array().is_some());
        let dialect = Dialect::of(provider.as_str()).filter(|_| !is_list);
        match Layout::of(dialect, questions.is_none()) {
            layout @ Layout::Wrapped => Self {
                layout,
                root,
                questions: root.get("input").and_then(|it| it.get("questions")),
            },
            layout => Self { layout, root, questions },
        }
    }

    /// The object that holds what the model reads, and that member's name. A `state` anywhere else
    /// is never seen by the model.
    #[inline]
    pub(crate) fn state(self) -> Option<(Value<'d>, &'static str)> {
        Some(match self.layout {
            Layout::Systemone | Layout::Vercel => (self.root, "state"),
            Layout::Wrapped => (self.root.get("input")?, "state"),
            Layout::Google | Layout::Openai => (self.root, "input"),
        })
    }

    #[inline]
    pub(crate) fn shape(self) -> Shape {
        match (self.layout, self.questions.and_then(Value::as_array)) {
            (Layout::Openai, Some(_)) => Shape::Decisions,
            _ => Shape::Systemone,
        }
    }

    pub(crate) fn has_questions(self) -> bool {
        self.questions.is_some_and(|it| it.as_object().is_some() || it.as_array().is_some())
    }

    /// Calls `visit` with each question's id and wording, until it fails.
    #[inline]
    pub(crate) fn each_question<E>(
        self,
        mut visit: impl FnMut(&str, Value<'d>) -> Result<(), E>,
    ) -> Result<(), E> {
        let Some(questions) = self.questions else { return Ok(()) };
        if let Some(by_id) = questions.as_object() {
            return by_id.iter().try_for_each(|(id, question)| visit(id, question));
        }
        questions.items().enumerate().try_for_each(|(index, question)| {
            match question.get("name").and_then(Value::as_str) {
                Some(name) => visit(name, question),
                None => visit(&index.to_smolstr(), question),
            }
        })
    }

    pub(crate) fn model(self) -> Option<SmolStr> {
        self.root.get("model")?.parsed()
    }
}
