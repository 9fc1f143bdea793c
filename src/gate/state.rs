//! The state that a model is sent: the host's object, with the subject and the arguments put in.

use std::sync::Arc;

use smol_str::SmolStr;

use super::ActionError;
use super::binding::{Binding, STATE, is_subject};
use crate::json::{
    AsWritten, Document, Form, Json, Lookup, MAX_BYTES, Pointer, Value, Wanted, Writer, Written,
    array_index,
};

/// `host` is JSON text.
pub(super) fn with_action(host: &[u8], binding: Binding<'_>) -> Result<Arc<str>, ActionError> {
    let mut state = None::<String>;
    for places in &binding.terms.subject_at {
        let path = places.iter().find_map(inside_the_state).ok_or_else(|| {
            ActionError::Policy(
                "to write a request, subject_at must point inside /state, as /state/order_id does"
                    .into(),
            )
        })?;
        let before = state.as_ref().map_or(host, String::as_bytes);
        let mut out = Writer::new(Vec::with_capacity(before.len() + 100), Form::Text);
        insert(Some(outline(before)?.root()), path, binding, &mut out)?;
        state = Some(out.into_text());
    }
    match state {
        Some(state) => Ok(state.into()),
        None => Ok(outline(host)?.text().trim_ascii().into()),
    }
}

fn inside_the_state(place: &Pointer) -> Option<&[SmolStr]> {
    place
        .tokens()
        .split_first()
        .filter(|(first, rest)| *first == STATE && !rest.is_empty())
        .map(|(_, rest)| rest)
}

fn outline(state: &[u8]) -> Result<Document<'_>, ActionError> {
    let document = Document::parse_part(state, &Wanted::OUTLINE, MAX_BYTES)
        .map_err(|error| ActionError::State(format!("it is not JSON: {}", error.with_offset())))?;
    match document.root().as_object() {
        Some(_) => Ok(document),
        None => Err(ActionError::State(r#"it must be an object, such as {"message": "…"}"#.into())),
    }
}

/// Writes `value`, or a new object in its place, with the action at the end of `path`.
fn insert(
    value: Option<Value<'_>>,
    path: &[SmolStr],
    binding: Binding<'_>,
    out: &mut Writer,
) -> Result<(), ActionError> {
    let (name, rest) = match path.split_first() {
        Some((name, rest)) if !rest.is_empty() => (name.as_str(), rest),
        last => return insert_here(value, last.map_or("", |(name, _)| name), binding, out),
    };
    let child = value.and_then(|value| value.child(name));
    let mut inner = Writer::new(Vec::new(), Form::Text);
    match child {
        Some(child) => {
            child.open(&Wanted::OUTLINE, |child| insert(Some(child), rest, binding, &mut inner))
        }
        None if value.is_none_or(|value| value.as_object().is_some()) => {
            Some(insert(None, rest, binding, &mut inner))
        }
        None => None,
    }
    .unwrap_or_else(|| Err(no_room(name)))?;

    let inner = inner.into_bytes();
    let replaced = |old: Option<_>| {
        let inner = &inner;
        Written(move |out: &mut Writer| match old {
            Some(old) => AsWritten(old).write(out),
            None => out.raw(inner),
        })
    };
    if let Some(items) = value.and_then(Value::as_array) {
        let index = array_index(name);
        let items =
            items.iter().zip(0..).map(|(item, at)| replaced((Some(at) != index).then_some(item)));
        crate::json::Each(items).write(out);
    } else {
        let old = value
            .into_iter()
            .flat_map(Value::members)
            .map(|(key, it)| (key, (key != name).then_some(it)));
        let members = child.is_none().then_some((name, None)).into_iter().chain(old);
        out.listed_object(members.map(|(key, old)| (key, replaced(old))));
    }
    Ok(())
}

/// Writes the object that holds the subject under `name`. The action comes first, where a server
/// that cuts a long state short would still read it.
fn insert_here(
    holder: Option<Value<'_>>,
    name: &str,
    binding: Binding<'_>,
    out: &mut Writer,
) -> Result<(), ActionError> {
    let Binding { subject, arguments, .. } = binding;
    let own = holder
        .map(|holder| holder.as_object().ok_or_else(|| no_room(name)))
        .transpose()?
        .map(Lookup::new);
    let own = |key: &str| own.as_ref()?.get(key);
    let contradicts =
        |key: &str| ActionError::State(format!("it has another {key} than the action"));
    let names_it =
        |value: Value<'_>| value.open(&Wanted::OUTLINE, |it| is_subject(it, subject)) == Some(true);

    let as_argument = arguments.object().and_then(|arguments| arguments.get(name));
    if as_argument.is_some_and(|value| !names_it(value)) {
        return Err(ActionError::Arguments(format!("their {name} is not the subject")));
    }
    if own(name).is_some_and(|value| !names_it(value)) {
        return Err(contradicts(name));
    }
    if let Some((key, _)) =
        arguments.iter().find(|&(key, value)| own(key).is_some_and(|it| !it.equals(value)))
    {
        return Err(contradicts(key));
    }

    let added = arguments.iter().filter(|(key, value)| !value.is_null() && own(key).is_none());
    let members = added
        .chain(holder.into_iter().flat_map(Value::members))
        .map(|(key, value)| (key, Some(value)));
    let first = as_argument.or_else(|| own(name)).is_none().then_some((name, None));
    out.listed_object(first.into_iter().chain(members).map(|(key, value)| {
        (
            key,
            Written(move |out| match value {
                Some(value) => AsWritten(value).write(out),
                None => subject.write(out),
            }),
        )
    }));
    Ok(())
}

fn no_room(name: &str) -> ActionError {
    ActionError::State(format!("it has no object in which subject_at could put {name}"))
}
