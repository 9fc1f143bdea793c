//! One question in each layout's words, where nothing is lost by the change.

use super::Layout;
use crate::json::{AsWritten, Each, IfSome, Json, Listed, Value, Writer, Written, object};

/// The names of what yes and no mean: everyone's, and Google's.
const MEANINGS: [(&str, &str); 2] = [("true", "true_description"), ("false", "false_description")];

/// A question's members, less its `name` and those that are null, which say nothing to a model.
pub(super) fn said(question: Value<'_>) -> impl Iterator<Item = (&str, Value<'_>)> + Clone {
    question.members().filter(|(key, value)| *key != "name" && !value.is_null())
}

pub(super) fn kind(question: Value<'_>) -> Option<&str> {
    question.get("type")?.as_str()
}

/// Whether the question is worded in OpenAI's shape.
pub(super) fn is_openai(question: Value<'_>) -> bool {
    kind(question) == Some("predicate")
        || said(question).any(|(key, _)| matches!(key, "choices" | "levels"))
}

/// The question as `layout` words it, or what would be lost.
pub(super) fn reworded(question: Value<'_>, layout: Layout) -> Result<String, &'static str> {
    match (is_openai(question), layout) {
        (true, Layout::Openai) => Ok(Listed(as_written(question)).to_text()),
        (false, Layout::Openai) => to_openai(question),
        (true, _) => from_openai(question, layout),
        (false, _) => Ok(Written(|out| write_systemone(question, layout, out)).to_text()),
    }
}

fn as_written(question: Value<'_>) -> impl Iterator<Item = (&str, AsWritten<'_>)> + Clone {
    said(question).map(|(key, value)| (key, AsWritten(value)))
}

fn yes_or_no(layout: Layout) -> &'static str {
    if layout == Layout::Vercel { "boolean" } else { "noul" }
}

fn write_systemone(question: Value<'_>, layout: Layout, out: &mut Writer) {
    if !matches!(kind(question), Some("noul" | "boolean")) {
        return out.listed_object(as_written(question));
    }
    let renamed =
        |key| match MEANINGS.iter().find(|(usual, google)| [*usual, *google].contains(&key)) {
            Some(&(_, google)) if layout == Layout::Google => google,
            Some(&(usual, _)) => usual,
            None => key,
        };
    out.listed_object(said(question).map(|(key, value)| {
        let write = move |out: &mut Writer| match (key, value.as_object()) {
            ("type", _) => yes_or_no(layout).write(out),
            ("criteria", Some(_)) => {
                out.listed_object(as_written(value).map(|(key, meaning)| (renamed(key), meaning)));
            }
            _ => AsWritten(value).write(out),
        };
        (key, Written(write))
    }));
}

const SCORE: &str = "a score's options differ between the two shapes";
const NOT_TEXT: &str = "only text can be put into the other shape";
const UNKNOWN: &str = "it has a member that the other shape lacks";

fn instructions(question: Value<'_>) -> Result<Option<&str>, &'static str> {
    let given = said(question).find(|(key, _)| *key == "instructions");
    given.map(|(_, text)| text.as_str().ok_or(NOT_TEXT)).transpose()
}

/// The options of a choice, which stand in `member`, or `None` for yes or no.
fn options<'d>(question: Value<'d>, member: &str) -> Result<Option<Value<'d>>, &'static str> {
    let options = match kind(question) {
        Some("score") => return Err(SCORE),
        Some("choice") => question.get(member),
        _ => None,
    };
    let is_known =
        |key| matches!(key, "type" | "instructions") || (key == member && options.is_some());
    if said(question).all(|(key, _)| is_known(key)) { Ok(options) } else { Err(UNKNOWN) }
}

fn to_openai(question: Value<'_>) -> Result<String, &'static str> {
    let (criteria, instructions) = (options(question, "criteria")?, instructions(question)?);
    if criteria.into_iter().flat_map(Value::members).any(|(_, it)| !it.is_null() && !it.is_string())
    {
        return Err(NOT_TEXT);
    }
    let choices = criteria.map(|criteria| {
        Each(criteria.members().map(|(value, description)| {
            object! { "value": value, "description": IfSome(description.as_str()) }
        }))
    });
    let kind = if choices.is_some() { "choice" } else { "predicate" };
    let (instructions, choices) = (IfSome(instructions), IfSome(choices));
    Ok(object! { "type": kind, "instructions": instructions, "choices": choices }.to_text())
}

fn from_openai(question: Value<'_>, layout: Layout) -> Result<String, &'static str> {
    let (choices, instructions) = (options(question, "choices")?, instructions(question)?);
    let criteria = choices.map(|choices| {
        let criteria = choices.items().map(|choice| {
            let is_known = said(choice).all(|(key, _)| matches!(key, "value" | "description"));
            let value = choice.get("value").and_then(Value::as_str).ok_or(NOT_TEXT)?;
            is_known.then_some((value, choice.get("description").map(AsWritten))).ok_or(UNKNOWN)
        });
        criteria.collect::<Result<Vec<_>, _>>()
    });
    let criteria = criteria.transpose()?.map(Listed);
    let kind = if criteria.is_some() { "choice" } else { yes_or_no(layout) };
    let (instructions, criteria) = (IfSome(instructions), IfSome(criteria));
    Ok(object! { "type": kind, "instructions": instructions, "criteria": criteria }.to_text())
}
