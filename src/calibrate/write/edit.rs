//! Sets single members in a policy's text, one by one, so that the comments between them stay.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use serde_json::{Map, Value};
use yaml_edit::{Mapping, ScalarValue, SyntaxKind, YamlFile};

use crate::json::Digest;

/// A string or a number, and where in a decision it goes.
pub(super) struct Edit<'a> {
    pub(super) question: &'a str,
    pub(super) holder: Holder,
    pub(super) key: &'static str,
    pub(super) value: Value,
}

#[derive(Clone, Copy)]
pub(super) enum Holder {
    Decision,
    Calibration,
    Certified,
    Pin(usize),
}

impl Edit<'_> {
    /// The pin that holds the member, or else the keys of the objects that do.
    fn place(&self) -> (Option<usize>, &'static [&'static str]) {
        match self.holder {
            Holder::Decision => (None, &[]),
            Holder::Calibration => (None, &["calibration"]),
            Holder::Certified => (None, &["calibration", "certified"]),
            Holder::Pin(at) => (Some(at), &[]),
        }
    }
}

/// The edited text, and the digest of the value that it must now hold. `json` is its old value.
pub(super) fn apply(
    text: &str,
    is_yaml: bool,
    json: &[u8],
    edits: &[Edit<'_>],
) -> Option<(String, Digest)> {
    let mut wanted: Value = serde_json::from_slice(json).ok()?;
    // A member that is already right is not touched, so it may be shared through an anchor.
    let mut changes = Vec::new();
    for edit in edits {
        let old = holder_in(&mut wanted, edit)?.insert(edit.key.to_owned(), edit.value.clone());
        changes.extend((old.as_ref() != Some(&edit.value)).then_some(edit));
    }
    let text = if is_yaml { in_yaml(text, &changes) } else { in_json(text, &changes) }?;
    Some((text, Digest::of_json(wanted.to_string().as_bytes()).ok()?))
}

fn holder_in<'v>(policy: &'v mut Value, edit: &Edit<'_>) -> Option<&'v mut Map<String, Value>> {
    let (pin, keys) = edit.place();
    let mut holder = policy.get_mut("decisions")?.get_mut(edit.question)?;
    if let Some(at) = pin {
        holder = holder.get_mut("pin")?.get_mut(at)?;
    }
    for &key in keys {
        holder = holder.as_object_mut()?.entry(key).or_insert(Value::Null);
        if !holder.is_object() {
            *holder = Map::new().into();
        }
    }
    holder.as_object_mut()
}

fn in_json(text: &str, edits: &[&Edit<'_>]) -> Option<String> {
    let root = CstRootNode::parse(text, &ParseOptions::default()).ok()?;
    for edit in edits {
        let (pin, keys) = edit.place();
        let mut holder =
            root.object_value()?.object_value("decisions")?.object_value(edit.question)?;
        if let Some(at) = pin {
            let pins = holder.array_value("pin")?;
            holder = pins.elements().get(at)?.as_object()?;
            // An object that grows takes a line for each member, and its array should follow suit.
            if holder.get(edit.key).is_none() {
                pins.ensure_multiline();
            }
        }
        let holder = keys.iter().fold(holder, |holder, key| holder.object_value_or_set(key));
        let value = match &edit.value {
            Value::String(text) => CstInputValue::String(text.clone()),
            number => CstInputValue::Number(number.to_string()),
        };
        match holder.get(edit.key) {
            Some(member) => member.set_value(value),
            None => drop(holder.append(edit.key, value)),
        }
    }
    Some(root.to_string())
}

fn in_yaml(text: &str, edits: &[&Edit<'_>]) -> Option<String> {
    let file: YamlFile = text.parse().ok()?;
    for edit in edits {
        let (pin, keys) = edit.place();
        // An id such as 7 is a number to YAML, so it is looked up by its text.
        let decisions = file.document()?.get_mapping("decisions")?;
        let (_, decision) = decisions
            .iter()
            .find(|(id, _)| id.as_scalar().is_some_and(|id| id.as_string() == edit.question))?;
        let mut holder = decision.as_mapping()?.clone();
        if let Some(at) = pin {
            holder = holder.get_sequence("pin")?.get(at)?.as_mapping()?.clone();
        }
        for &key in keys {
            if holder.get_mapping(key).is_none() {
                let is_flow = holder.is_flow_style();
                holder.set(key, if is_flow { Mapping::new_flow() } else { Mapping::new() });
            }
            holder = holder.get_mapping(key)?;
        }
        // Quotes keep a date a string for every other reader of YAML too.
        let value = match &edit.value {
            Value::String(text) => ScalarValue::double_quoted(text),
            number => ScalarValue::parse(number.to_string()),
        };
        holder.set(edit.key, value);
    }
    // A comment between a key and its value goes with the value, which reading back would not show.
    Some(file.to_string()).filter(|edited| comments(edited).eq(comments(text)))
}

fn comments(yaml: &str) -> impl Iterator<Item = &str> {
    let tokens = yaml_edit::lex(yaml).into_iter();
    tokens.filter_map(|(kind, text)| (kind == SyntaxKind::COMMENT).then_some(text))
}
