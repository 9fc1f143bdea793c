//! Changes the members of a JSON text that differ, and leaves every other byte.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObjectProp, CstRootNode};

use super::tree::Tree;

/// `text`, which holds `old`, edited to hold `new`.
pub(super) fn edit(text: &str, old: &Tree, new: &Tree) -> Option<String> {
    let root = CstRootNode::parse(text, &ParseOptions::default()).ok()?;
    edit_inside(&root.value()?, old, new).then(|| root.to_string())
}

/// Returns false if `node` must be replaced whole.
fn edit_inside(node: &CstNode, old: &Tree, new: &Tree) -> bool {
    match (old, new, node.as_object(), node.as_array()) {
        _ if old == new => true,
        (Tree::Object(old), Tree::Object(new), Some(object), _) => {
            for key in old.keys().filter(|key| !new.contains_key(*key)) {
                object.get(key).into_iter().for_each(CstObjectProp::remove);
            }
            for (key, value) in new.iter().filter(|(key, value)| old.get(*key) != Some(value)) {
                match object.get(key).zip(old.get(key)) {
                    Some((member, old)) => {
                        if !member.value().is_some_and(|node| edit_inside(&node, old, value)) {
                            member.set_value(input(value));
                        }
                    }
                    None => drop(object.append(key, input(value))),
                }
            }
            true
        }
        (Tree::List(old), Tree::List(new), _, Some(array)) if old.len() == new.len() => {
            // An object that grows takes a line for each member, and its array should follow suit.
            array.ensure_multiline();
            let mut items = array.elements().into_iter().zip(old.iter().zip(new));
            items.all(|(node, (old, new))| edit_inside(&node, old, new))
        }
        _ => false,
    }
}

fn input(value: &Tree) -> CstInputValue {
    match value {
        Tree::Object(members) => CstInputValue::Object(
            members.iter().map(|(key, value)| (key.clone(), input(value))).collect(),
        ),
        Tree::List(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Tree::Number(number) => CstInputValue::Number(number.to_string()),
        Tree::Text(text) => CstInputValue::String(text.clone()),
        Tree::Flag(flag) => CstInputValue::Bool(*flag),
        Tree::Null => CstInputValue::Null,
    }
}
