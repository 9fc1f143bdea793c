//! The response of a model that runs in the host, written from its probabilities.

use super::wording::kind;
use super::{Question, Sent};
use crate::json::{AsWritten, Document, Json, Listed, Lookup, Value, Verbatim, object};
use crate::normalize::{Dialect, Parts};
use crate::record::Provider;
use crate::route::TOTAL_ALLOWANCE;
use crate::text::Printable;

/// Probabilities from which no response can be written.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}", Printable(.0))]
pub struct AnswerError(String);

/// See [`Request::answer`](super::Request::answer). `request` and `probabilities` are JSON.
pub(crate) fn response(
    provider: &Provider,
    request: &[u8],
    model: &str,
    probabilities: &[u8],
) -> Result<String, AnswerError> {
    if Dialect::of(provider.as_str()) != Some(Dialect::Compatible) {
        let mend = "pin a model of your own with the provider compatible:NAME";
        return Err(AnswerError(format!("the request is for {provider}; {mend}")));
    }
    let request = Document::parse_part(request, &Parts::for_the_gate().request, usize::MAX)
        .map_err(|error| AnswerError(format!("request: {error}")))?;
    let given = Document::parse(probabilities)
        .map_err(|error| AnswerError(format!("probabilities: {error}")))?;
    let given = given.root().as_object().map(Lookup::new);

    let mut answers = Vec::new();
    Sent::new(provider, request.root()).each_question(|id, question| {
        let given = given.as_ref().and_then(|given| given.get(id));
        let answer = answer(question, given)
            .map_err(|what| AnswerError(format!("question {id}: {what}")))?;
        answers.push((id.to_owned(), answer));
        Ok(())
    })?;
    let answers = Listed(answers.iter().map(|(id, it)| (id.as_str(), Verbatim(it))));
    Ok(object! { "model": model, "answers": answers }.to_text())
}

fn answer(question: Value<'_>, given: Option<Value<'_>>) -> Result<String, String> {
    let given = given
        .and_then(Value::as_object)
        .ok_or("give an object from each option to its probability")?;
    let worded = Question::read(question).map_err(|error| error.to_string())?;
    let lookup = Lookup::new(given);
    let probabilities =
        worded.options().map(|option| match lookup.get(option).and_then(Value::as_probability) {
            Some(probability) => Ok((option, probability)),
            None => Err(format!("option {option} needs a probability from 0 to 1")),
        });
    let probabilities = probabilities.collect::<Result<Vec<_>, _>>()?;
    if given.len() > probabilities.len() {
        let stray = given.unknown_key(&worded.options().collect::<Vec<_>>()).unwrap_or_default();
        return Err(format!("{stray} is none of its options"));
    }

    let each = Listed(probabilities.iter().copied());
    Ok(match (kind(question), probabilities.as_slice()) {
        (Some("choice"), _) => {
            let best =
                probabilities.iter().reduce(|best, next| if next.1 > best.1 { next } else { best });
            let choice = best.map(|&(option, _)| option);
            object! { "type": "choice", "choice": choice, "probabilities": each }.to_text()
        }
        (Some("score"), _) => {
            let mean: f64 =
                probabilities.iter().zip(0..).map(|((_, p), level)| p * f64::from(level)).sum();
            let level = |index| question.get("criteria")?.child(index).map(AsWritten);
            let legend = Listed(worded.options().map(|index| (index, level(index))));
            object! { "type": "score", "score": mean, "legend": legend, "probabilities": each }
                .to_text()
        }
        // Only the first is sent, so the router could not see that the two disagree.
        (_, &[(_, yes), (_, no)]) if (yes + no - 1.0).abs() <= TOTAL_ALLOWANCE => {
            object! { "type": "noul", "noul": yes }.to_text()
        }
        _ => return Err("the probabilities of true and false must total 1".into()),
    })
}
