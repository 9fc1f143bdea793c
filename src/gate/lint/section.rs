//! Reads the `gate` section, and holds it against what the decisions imply.

use std::fmt::Display;

use foldhash::{HashMap, HashSet};
use smol_str::SmolStr;

use super::{Lints, Severity};
use crate::gate::entry::{GateEntry, Limit, SubjectAt, UNCHECKED};
use crate::gate::section::Section;
use crate::json::{Each, Json, Value, Written, object};
use crate::policy::Policy;

const ENTRY_MEMBERS: [&str; 7] = [
    "requires",
    "includes",
    "subject_at",
    "at_most",
    "disclose",
    "max_answer_age_seconds",
    "once_per",
];

/// Stands in a section that is shown for pasting. Until it is corrected, every action is held.
const SOME_PLACE: &str = "/state/order_id";

pub(super) fn read(policy: &Policy, given: Option<Value<'_>>, found: &mut Lints) -> Section {
    let mut section = Section::implied_by(policy);
    let Some(given) = given else {
        if !section.entries.is_empty() {
            let implied = section
                .entries
                .iter()
                .map(|(entry, _)| (entry.operation.as_str(), to_paste(entry)));
            let implied = Written(|out| out.object(implied.clone())).to_text();
            let what = "has no gate section to confirm what guards each operation";
            let mend = "add this one, with subject_at pointing at the subject in your requests";
            found.error("policy", format_args!("{what}; {mend}: \"gate\": {implied}"));
        }
        return section;
    };
    let Some(given) = given.as_object() else {
        found.error("gate", "must be an object with an entry for each operation");
        return section;
    };

    let mut listed = HashSet::default();
    for (operation, entry) in given.iter() {
        listed.insert(operation);
        read_entry(policy, &mut section, operation, entry, found);
    }
    for (entry, _) in
        section.entries.iter().filter(|(entry, _)| !listed.contains(entry.operation.as_str()))
    {
        let (operation, implied) = (&entry.operation, to_paste(entry).to_text());
        let mend =
            format_args!("correct its spelling in the decision, or add \"{operation}\": {implied}");
        found.error("gate", format_args!("operation {operation} has no entry; {mend}"));
    }
    if let Some(operation) = in_a_circle(&section) {
        let what = "leads back to this operation; remove one step of the circle";
        found.error(format_args!("gate.{operation}.includes"), what);
    }
    section
}

fn to_paste(entry: &GateEntry) -> impl Json {
    object! { "requires": Each(&entry.requires), "subject_at": SOME_PLACE }
}

fn read_entry(
    policy: &Policy,
    section: &mut Section,
    operation: &str,
    given: Value<'_>,
    found: &mut Lints,
) {
    let place = format_args!("gate.{operation}");
    if section.get(operation).is_none() {
        let advice = "map an option to it in a decision's operations, or remove the entry";
        let mend = found.mend(operation, section.operations(), advice);
        return found
            .error(place, format_args!("no decision maps an option to this operation; {mend}"));
    }
    found.unknown_members(Severity::Error, place, given, &ENTRY_MEMBERS);
    let includes = given.get("includes").map(|list| includes(section, list, place, found));
    let Some(entry) = section.entry_mut(operation) else { return };
    entry.includes = includes.unwrap_or_default();
    entry.requires = requires(policy, entry, given.get("requires"), place, found);

    // Every chain of `includes` ends at an entry that includes nothing, so this binds them all.
    if given.get("subject_at").is_none() && entry.includes.is_empty() {
        let what = "has no subject_at, so an answer about one subject would permit any other";
        found.error(
            place,
            format_args!(
                "{what}; say where your requests hold it, as \"subject_at\": \"{SOME_PLACE}\""
            ),
        );
    }
    let mut members = Members { given, place: &place, found };
    let pointer =
        "a JSON Pointer into the request, such as /state/order_id, a list of them, or unchecked";
    members.read("subject_at", &mut entry.subject_at, SubjectAt::read, pointer);
    let limits = "an object from each argument's name to a number that is not negative";
    members.read("at_most", &mut entry.at_most, Limit::read_all, limits);
    entry.disclose = entry.at_most.iter().map(|limit| limit.argument.clone()).collect();
    members.read("disclose", &mut entry.disclose, Value::as_strings, "a list of arguments' names");
    let positive =
        |age: Value<'_>| age.as_f64().filter(|&seconds| seconds > 0.0 && seconds.is_finite());
    members.read(
        "max_answer_age_seconds",
        &mut entry.max_age_seconds,
        positive,
        "a number above 0",
    );
    members.read("once_per", &mut entry.once_per, Value::parsed, "action, subject or answer");

    if entry.subject_at == SubjectAt::Unchecked {
        let what = format_args!(
            "is {UNCHECKED}, so an answer about one subject or amount permits any other"
        );
        found.warning(
            format_args!("{place}.subject_at"),
            format_args!("{what}; send the state as JSON, and point at the id in it"),
        );
    }
}

/// An entry's optional members.
struct Members<'a, 'd> {
    given: Value<'d>,
    place: &'a dyn Display,
    found: &'a mut Lints,
}

impl<'d> Members<'_, 'd> {
    fn read<T>(
        &mut self,
        key: &str,
        slot: &mut T,
        read: impl FnOnce(Value<'d>) -> Option<T>,
        expected: &str,
    ) {
        match self.given.get(key).map(read) {
            Some(Some(value)) => *slot = value,
            Some(None) => self
                .found
                .error(format_args!("{}.{key}", self.place), format_args!("must be {expected}")),
            None => {}
        }
    }
}

/// The decisions in `given`, each once, which must be exactly those that `implied` has.
fn requires(
    policy: &Policy,
    implied: &GateEntry,
    given: Option<Value<'_>>,
    place: impl Display,
    found: &mut Lints,
) -> Vec<SmolStr> {
    let place = format_args!("{place}.requires");
    let operation = &implied.operation;
    let Some(mut listed) = given.and_then(Value::as_strings::<SmolStr>) else {
        let ids = Each(&implied.requires).to_text();
        found.error(place, format_args!("must list the decisions that guard the operation: {ids}"));
        return Vec::new();
    };
    if listed == implied.requires {
        return listed;
    }
    let mut seen = HashSet::default();
    listed.retain(|id| seen.insert(id.clone()));

    let mapping: HashSet<_> = implied.requires.iter().collect();
    for id in listed.iter().filter(|id| !mapping.contains(id)) {
        if policy.get(id).is_some() {
            let mend = "correct the operation in that decision, or remove it here";
            found.error(place, format_args!("{id} maps no option to {operation}; {mend}"));
        } else {
            let mend = found.mend(id, policy.questions(), "add it to decisions, or remove it here");
            found.error(place, format_args!("there is no decision {id}; {mend}"));
        }
    }
    for id in implied.requires.iter().filter(|id| !seen.contains(*id)) {
        found.error(place, format_args!("{id} maps an option to {operation} too; add it here"));
    }
    listed
}

fn includes(
    section: &Section,
    given: Value<'_>,
    place: impl Display,
    found: &mut Lints,
) -> Vec<SmolStr> {
    let place = format_args!("{place}.includes");
    let Some(listed) = given.as_strings::<SmolStr>() else {
        found.error(place, "must be a list of operations");
        return Vec::new();
    };
    for operation in listed.iter().filter(|operation| section.get(operation).is_none()) {
        let mend =
            found.mend(operation, section.operations(), "give it a guard, or remove it here");
        found.error(place, format_args!("there is no operation {operation}; {mend}"));
    }
    listed
}

/// An operation that includes itself. The walk keeps its own stack, as a chain may be thousands long.
fn in_a_circle(section: &Section) -> Option<&str> {
    let mut is_cleared = HashMap::default();
    // Each operation is met twice: on the way in, and once all that it includes is cleared.
    let including = section.entries.iter().filter(|(entry, _)| !entry.includes.is_empty());
    let mut pending: Vec<_> =
        including.map(|(entry, _)| (entry.operation.as_str(), false)).collect();
    pending.reverse();
    while let Some((operation, is_leaving)) = pending.pop() {
        match (is_cleared.get(operation), section.get(operation)) {
            _ if is_leaving => drop(is_cleared.insert(operation, true)),
            (Some(false), _) => return Some(operation),
            (None, Some((entry, _))) => {
                is_cleared.insert(operation, false);
                pending.push((operation, true));
                pending.extend(entry.includes.iter().map(|included| (included.as_str(), false)));
            }
            _ => {}
        }
    }
    None
}
