//! Reads the `gate` section, and holds it against what the decisions imply.

use std::fmt::Display;
use std::sync::Arc;

use foldhash::HashSet;

use super::{Lints, Severity};
use crate::gate::section::{Entry, Section};
use crate::json::{Each, Json, Pointer, Value, Writer, members};
use crate::policy::{Decision, Policy};

const ENTRY_MEMBERS: [&str; 4] = ["requires", "includes", "subject_at", "max_answer_age_seconds"];

pub(super) fn read(policy: &Policy, given: Option<Value<'_>>, found: &mut Lints) -> Section {
    let mut section = Section::implied_by(policy);
    let Some(given) = given else {
        if policy.questions().len() > 1 {
            let implied = section.to_text();
            let what =
                "several decisions, and no gate section to confirm what guards each operation";
            found.error(
                "policy",
                format_args!("{what}; check this one and add it: \"gate\": {implied}"),
            );
        }
        return section;
    };
    let Some(given) = given.as_object() else {
        found.error("gate", "must be an object with an entry for each operation");
        return section;
    };

    let mut unlisted: HashSet<_> = (0..section.entries.len()).collect();
    for (operation, entry) in given.iter() {
        let place = format!("gate.{operation}");
        if let Some(&position) = section.positions.get(operation) {
            unlisted.remove(&position);
            read_entry(policy, &mut section, position, entry, &place, found);
        } else {
            let advice = "map an option to it in a decision's operations, or remove the entry";
            let mend = found.mend(operation, section.operations(), advice);
            found.error(
                &place,
                format_args!("no decision maps an option to this operation; {mend}"),
            );
        }
    }
    for (_, entry) in section.entries.iter().enumerate().filter(|(at, _)| unlisted.contains(at)) {
        let (operation, implied) = (&entry.operation, entry.to_text());
        let mend =
            format_args!("correct its spelling in the decision, or add \"{operation}\": {implied}");
        found.error("gate", format_args!("operation {operation} has no entry; {mend}"));
    }
    if let Some(entry) = in_a_circle(&section.entries) {
        let what = "leads back to this operation; remove one step of the circle";
        found.error(format_args!("gate.{}.includes", entry.operation), what);
    }
    section
}

fn read_entry(
    policy: &Policy,
    section: &mut Section,
    position: usize,
    given: Value<'_>,
    place: &str,
    found: &mut Lints,
) {
    found.unknown_members(Severity::Error, place, given, &ENTRY_MEMBERS);
    let includes = given.get("includes").map(|list| includes(section, list, place, found));
    let Some(entry) = section.entries.get_mut(position) else { return };
    entry.includes = includes.unwrap_or_default();
    entry.requires = requires(policy, entry, given.get("requires"), place, found);

    if let Some(given) = given.get("subject_at") {
        let texts = given.as_str().map(|one| vec![one]).or_else(|| given.as_strings());
        let pointers = texts.and_then(|texts| texts.into_iter().map(Pointer::parse).collect());
        entry.subject_at = pointers.unwrap_or_default();
        if entry.subject_at.is_empty() {
            let what = "must be a JSON Pointer into the request, such as /state/order_id, or a list of them";
            found.error(format_args!("{place}.subject_at"), what);
        }
    }
    if let Some(given) = given.get("max_answer_age_seconds") {
        match given.as_f64().filter(|&seconds| seconds > 0.0 && seconds.is_finite()) {
            Some(seconds) => entry.max_age_seconds = seconds,
            None => found
                .error(format_args!("{place}.max_answer_age_seconds"), "must be a number above 0"),
        }
    }
}

/// The decisions in `given`, each once, which must be exactly those that `implied` has.
fn requires(
    policy: &Policy,
    implied: &Entry,
    given: Option<Value<'_>>,
    place: &str,
    found: &mut Lints,
) -> Vec<Arc<Decision>> {
    let place = format_args!("{place}.requires");
    let operation = &implied.operation;
    let Some(mut listed) = given.and_then(Value::as_strings::<&str>) else {
        let ids = Each(implied.required_ids()).to_text();
        found.error(place, format_args!("must list the decisions that guard the operation: {ids}"));
        return Vec::new();
    };
    let mut seen = HashSet::default();
    listed.retain(|&id| seen.insert(id));

    let mapping: HashSet<_> = implied.required_ids().collect();
    for &id in listed.iter().filter(|id| !mapping.contains(*id)) {
        if policy.get(id).is_some() {
            let mend = "correct the operation in that decision, or remove it here";
            found.error(place, format_args!("{id} maps no option to {operation}; {mend}"));
        } else {
            let mend = found.mend(id, policy.questions(), "add it to decisions, or remove it here");
            found.error(place, format_args!("there is no decision {id}; {mend}"));
        }
    }
    for id in implied.required_ids().filter(|id| !seen.contains(id)) {
        found.error(place, format_args!("{id} maps an option to {operation} too; add it here"));
    }
    listed.into_iter().filter_map(|id| policy.get(id).cloned()).collect()
}

fn includes(
    section: &Section,
    given: Value<'_>,
    place: impl Display,
    found: &mut Lints,
) -> Vec<usize> {
    let place = format_args!("{place}.includes");
    let Some(listed) = given.as_strings::<&str>() else {
        found.error(place, "must be a list of operations");
        return Vec::new();
    };
    let position = |operation: &str| {
        let position = section.positions.get(operation).copied();
        if position.is_none() {
            let mend =
                found.mend(operation, section.operations(), "give it a guard, or remove it here");
            found.error(place, format_args!("there is no operation {operation}; {mend}"));
        }
        position
    };
    listed.into_iter().filter_map(position).collect()
}

/// An entry that includes itself. The walk keeps its own stack, as a chain may be thousands long.
fn in_a_circle(entries: &[Entry]) -> Option<&Entry> {
    let (mut on_path, mut cleared) = (HashSet::default(), HashSet::default());
    // Each position is met twice: on the way in, and once all that it includes is cleared.
    let mut pending: Vec<_> = (0..entries.len()).rev().map(|position| (position, false)).collect();
    while let Some((position, is_leaving)) = pending.pop() {
        let entry = entries.get(position)?;
        if is_leaving {
            on_path.remove(&position);
            cleared.insert(position);
        } else if !cleared.contains(&position) {
            if !on_path.insert(position) {
                return Some(entry);
            }
            pending.push((position, true));
            pending.extend(entry.includes.iter().map(|&included| (included, false)));
        }
    }
    None
}

impl Entry {
    fn required_ids(&self) -> impl Iterator<Item = &str> + Clone {
        self.requires.iter().map(|decision| decision.id.as_str())
    }
}

impl Json for Entry {
    fn write(&self, out: &mut Writer) {
        members!(out, { "requires": Each(self.required_ids()) });
    }
}

impl Json for Section {
    fn write(&self, out: &mut Writer) {
        out.object(self.entries.iter().map(|entry| (entry.operation.as_str(), entry)));
    }
}
