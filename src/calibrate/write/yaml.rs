//! Changes the members of a YAML text that differ, one by one, so that the comments between them stay.

use std::ops::Range;

use itertools::Itertools;
use yaml_edit::{Mapping, ScalarValue, SyntaxKind, YamlFile, YamlNode};

use super::tree::Tree;
use crate::policy_file::PolicyFile;

/// Stands for a value until that is written out.
const MARK: &str = "curbi-placeholder-";

/// `text`, which holds `old`, edited to hold `new`. They differ only in the decision `id`.
pub(super) fn edit(text: &str, id: &str, old: &Tree, new: &Tree) -> Option<String> {
    let attempt = |anchors: &[&str]| {
        let unshared =
            anchors.iter().try_fold(text.to_owned(), |text, name| write_out(&text, name))?;
        // A comment between a key and its value goes with the value, which reading back would not show.
        edit_unshared(&unshared, old, new).filter(|edited| {
            comments(edited).eq(comments(text))
                && file(edited).is_some_and(|file| new.is_held_by(&file))
        })
    };
    // An edit under an anchor would reach each of its aliases, so those get the old value written
    // out. Anchors that the edit does not touch stay as they are.
    let mut anchors = anchors_in(text, id)?;
    let mut edited = attempt(&anchors)?;
    for at in (0..anchors.len()).rev() {
        let fewer = [&anchors[..at], &anchors[at + 1..]].concat();
        if let Some(lighter) = attempt(&fewer) {
            (anchors, edited) = (fewer, lighter);
        }
    }
    Some(edited)
}

fn file(text: &str) -> Option<PolicyFile> {
    PolicyFile::from_reader("policy.yaml", text.as_bytes()).ok()
}

/// Each token of this kind, with its place.
fn tokens(text: &str, kind: SyntaxKind) -> impl Iterator<Item = (&str, Range<usize>)> {
    let tokens = yaml_edit::lex(text).into_iter().filter(move |token| token.0 == kind);
    tokens.map(move |(_, token)| {
        let start = token.as_ptr().addr() - text.as_ptr().addr();
        (token, start..start + token.len())
    })
}

fn comments(text: &str) -> impl Iterator<Item = &str> {
    tokens(text, SyntaxKind::COMMENT).map(|(comment, _)| comment)
}

/// An id such as 7 is a number to YAML, so a key is looked up by its text.
fn entry(mapping: &Mapping, key: &str) -> Option<(YamlNode, YamlNode)> {
    mapping.iter().find(|(name, _)| name.as_scalar().is_some_and(|name| name.as_string() == key))
}

/// The names of the anchors on the decision and inside it.
fn anchors_in<'t>(text: &'t str, id: &str) -> Option<Vec<&'t str>> {
    let file: YamlFile = text.parse().ok()?;
    let (key, value) = entry(&file.document()?.get_mapping("decisions")?, id)?;
    let decision = key.byte_range().start as usize..value.byte_range().end as usize;
    let inside = tokens(text, SyntaxKind::ANCHOR).filter(|(_, at)| decision.contains(&at.start));
    Some(inside.map(|(anchor, _)| &anchor[1..]).collect())
}

/// `text` with each alias of the anchor `name` replaced by its value.
fn write_out(text: &str, name: &str) -> Option<String> {
    let aliases = tokens(text, SyntaxKind::REFERENCE).filter(|(alias, _)| &alias[1..] == name);
    let places: Vec<_> = aliases.map(|(_, place)| place).collect();
    let mut text = text.to_owned();
    let Some(first) = places.first() else { return Some(text) };
    // The YAML reader itself says what the alias stands for.
    let probe = format!("{}{{{MARK}: *{name} }}{}", &text[..first.start], &text[first.end..]);
    let value = on_one_line(Tree::read(&file(&probe)?)?.find(MARK)?);
    for place in places.into_iter().rev() {
        text.replace_range(place, &value);
    }
    Some(text)
}

fn edit_unshared(text: &str, old: &Tree, new: &Tree) -> Option<String> {
    let file: YamlFile = text.parse().ok()?;
    let mut values = Vec::new();
    let root = YamlNode::Mapping(file.document()?.as_mapping()?);
    edit_inside(&root, old, new, &mut values).then_some(())?;
    let mut text = file.to_string();
    for (at, (value, is_flow)) in values.into_iter().enumerate() {
        let mark = format!("{MARK}{at}-");
        let start = text.find(&mark)?;
        let line = text[..start].rsplit('\n').next()?;
        let indent = line.len() - line.trim_start_matches([' ', '-']).len();
        let gap = line.len() - line.trim_end().len();
        match as_a_block(value, indent + 2).filter(|_| !is_flow) {
            Some(block) => text.replace_range(start - gap..start + mark.len(), &block),
            None => text.replace_range(start..start + mark.len(), &on_one_line(value)),
        }
    }
    Some(text)
}

/// Sets a mark for each new value, and adds the value to `values` with whether it stands in
/// brackets. Returns false if `node` must be replaced whole, as an alias must.
fn edit_inside<'t>(
    node: &YamlNode,
    old: &Tree,
    new: &'t Tree,
    values: &mut Vec<(&'t Tree, bool)>,
) -> bool {
    let mark = |values: &mut Vec<_>, value| {
        values.push(value);
        ScalarValue::parse(format!("{MARK}{}-", values.len() - 1))
    };
    match (node, old, new) {
        _ if old == new => {}
        (YamlNode::Mapping(mapping), Tree::Object(old), Tree::Object(new)) => {
            for key in old.keys().filter(|key| !new.contains_key(*key)) {
                mapping.remove(key.as_str());
            }
            for (key, value) in new.iter().filter(|(key, value)| old.get(*key) != Some(value)) {
                let is_flow = mapping.is_flow_style();
                match entry(mapping, key).zip(old.get(key)) {
                    Some(((_, node), old)) if edit_inside(&node, old, value, values) => {}
                    Some(((key, _), _)) => mapping.set(key, mark(values, (value, is_flow))),
                    None => mapping.set(key.as_str(), mark(values, (value, is_flow))),
                }
            }
        }
        (YamlNode::Sequence(items), Tree::List(old), Tree::List(new)) if old.len() == new.len() => {
            for (at, (old, value)) in old.iter().zip(new).enumerate() {
                if !items.get(at).is_some_and(|node| edit_inside(&node, old, value, values)) {
                    items.set(at, mark(values, (value, true)));
                }
            }
        }
        _ => return false,
    }
    true
}

/// A line for each member or item, each after a line feed. `None` for what needs no lines.
fn as_a_block(value: &Tree, indent: usize) -> Option<String> {
    let member = |(key, value): (&String, _)| {
        let nested = as_a_block(value, indent + 2);
        format!(
            "{}:{}",
            key_text(key),
            nested.unwrap_or_else(|| format!(" {}", on_one_line(value)))
        )
    };
    let item = |item| {
        format!("- {}", as_a_block(item, indent + 2).as_deref().unwrap_or("{}").trim_start())
    };
    let lines: Vec<_> = match value {
        Tree::Object(members) => members.iter().map(member).collect(),
        Tree::List(items) if items.iter().all(|item| matches!(item, Tree::Object(_))) => {
            items.iter().map(item).collect()
        }
        _ => Vec::new(),
    };
    let start = format!("\n{}", " ".repeat(indent));
    (!lines.is_empty()).then(|| format!("{start}{}", lines.join(&start)))
}

fn on_one_line(value: &Tree) -> String {
    match value {
        Tree::Object(members) => {
            let member =
                |(key, value): (&String, _)| format!("{}: {}", key_text(key), on_one_line(value));
            format!("{{{}}}", members.iter().map(member).format(", "))
        }
        Tree::List(items) => format!("[{}]", items.iter().map(on_one_line).format(", ")),
        Tree::Number(number) => number.to_string(),
        // Quotes keep a date a string for every other reader of YAML too.
        Tree::Text(text) => ScalarValue::double_quoted(text).to_yaml_string(),
        Tree::Flag(flag) => flag.to_string(),
        Tree::Null => "null".to_owned(),
    }
}

fn key_text(key: &str) -> String {
    /// Some reader takes each of these for another type.
    const RESERVED: [&str; 9] = ["true", "false", "null", "yes", "no", "on", "off", "y", "n"];
    let is_word =
        !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
    if is_word && !RESERVED.contains(&key) {
        key.to_owned()
    } else {
        on_one_line(&Tree::Text(key.into()))
    }
}
