//! The one writer of requests. The gate and evaluation both use it, so what was measured is what runs.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use smol_str::SmolStr;

use super::{AnswerError, Layout, Question, QuestionError, own_model};
use crate::json::{Each, Form, Json, Listed, Verbatim, Writer, Written, members, object, text_of};
use crate::record::Provider;

/// A call to make: post [`body`](Self::body) to the provider as `application/json`, unchanged.
///
/// It is cheap to clone, and its `Debug` shows nothing of the state.
#[derive(Clone)]
pub struct Request {
    provider: Provider,
    model: SmolStr,
    state: Arc<str>,
    body: Arc<String>,
}

impl Request {
    /// `state` is JSON text. Where a model reads only text, a string is sent as it is, and anything
    /// else as its JSON.
    pub(crate) fn new<'q>(
        provider: &Provider,
        model: &str,
        state: Arc<str>,
        questions: impl IntoIterator<Item = (&'q str, &'q Question)>,
    ) -> Result<Self, QuestionError> {
        let layout = Layout::for_model(provider, model);
        let worded =
            questions.into_iter().map(|(id, question)| Ok((id, question.wording(layout)?.text())));
        let worded = worded.collect::<Result<Vec<_>, QuestionError>>()?;
        let size = state.len()
            + state.len() / 8
            + worded.iter().map(|(id, text)| id.len() + text.len() + 12).sum::<usize>();

        let by_id = Listed(worded.iter().map(|&(id, text)| (id, Verbatim(text))));
        let listed =
            Each(worded.iter().map(|&(id, text)| Written(move |out| write_named(id, text, out))));
        let as_json = Verbatim(&state);
        let as_text: &dyn Json = if state.starts_with('"') { &as_json } else { &&*state };

        let mut out = Writer::new(Vec::with_capacity(size + 100), Form::Text);
        match layout {
            Layout::Systemone | Layout::Vercel => {
                members!(out, { "model": model, "state": as_json, "questions": by_id });
            }
            Layout::Wrapped => {
                let input = object! { "state": as_json, "questions": by_id };
                members!(out, { "model": model, "input": input });
            }
            Layout::Google => {
                members!(out, { "model": model, "input": as_text, "questions": by_id });
            }
            Layout::Openai => {
                members!(out, { "model": model, "input": as_text, "questions": listed });
            }
        }
        let body = Arc::new(out.into_text());
        Ok(Self { provider: provider.clone(), model: model.into(), state, body })
    }

    /// The most questions that `provider` takes in one request, where its vendor says so.
    pub(crate) fn most_questions(provider: &Provider) -> usize {
        match (provider.as_str(), Layout::for_model(provider, "")) {
            ("cloudflare", _) => 64,
            ("perplexity", _) => 128,
            (_, Layout::Openai) => 400,
            (_, Layout::Google) => 1000,
            _ => usize::MAX,
        }
    }

    /// Whom to call.
    pub fn provider(&self) -> &Provider {
        &self.provider
    }

    /// The model that is asked. The body names it too.
    pub fn model(&self) -> &str {
        &self.model
    }

    /// The JSON to post.
    pub fn body(&self) -> &str {
        &self.body
    }

    /// The JSON that the model is to read: the host's state, with the subject and the arguments.
    pub fn state(&self) -> &str {
        &self.state
    }

    /// Writes the response of a model of the host's own, which is pinned as `compatible:NAME`.
    ///
    /// `model` is its name and version. `probabilities` has an object for each question, from
    /// option to probability: `{"spam": {"true": 0.97, "false": 0.03}}`.
    ///
    /// # Errors
    ///
    /// If the request is for a vendor, or a question or an option has no probability.
    pub fn answer(
        &self,
        model: &str,
        probabilities: &(impl Serialize + ?Sized),
    ) -> Result<String, AnswerError> {
        own_model::response(&self.provider, self.body.as_bytes(), model, &text_of(probabilities))
    }
}

/// Writes a question of OpenAI's shape, with its id as its first member.
fn write_named(id: &str, question: &str, out: &mut Writer) {
    out.raw(b"{\"name\":");
    id.write(out);
    out.raw(b",");
    out.raw(question.trim_start_matches('{').as_bytes());
}

impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Request({} at {}, {} bytes)", self.model, self.provider, self.body.len())
    }
}
