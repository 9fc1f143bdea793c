//! From a file or from rows in memory to cases, refusing data that could vouch for the wrong thing.

mod entry;
mod labels;
#[cfg(feature = "log")]
mod log;
mod report;

use std::path::PathBuf;

use compact_str::CompactString;
use foldhash::HashSet;
use itertools::Itertools;

use self::entry::Entry;
use self::labels::{SeenOptions, Whole};
use super::case::{Case, Origin};
use super::model::Model;
use super::row::{Data, Kind, Row};
use super::rules::Rules;
use crate::data::answer::Answer;
use crate::data::report::{Answers, answers};
use crate::data::wording::listed;
use crate::data::{Error, Options, Rows};
use crate::policy::Policy;

pub(super) fn cases(
    data: Data,
    rules: &Rules,
    policy: Option<&Policy>,
) -> Result<(Vec<Case>, Origin), Error> {
    let seen = SeenOptions::default();
    let read = |answer: &Answer<'_>| {
        seen.add(answer);
        Entry::new(answer, rules)
    };
    let Answers { mut rows, header } = match data.0 {
        Kind::File(source) => {
            let names = |header: &_| report::option_names(header, rules);
            answers(source, &rules.options, names, read)?
        }
        Kind::Rows(rows) => Answers { rows: in_memory(&rows, rules, read)?, header: None },
    };
    let run = header.and_then(|it| Some((Some(it.created_at), it.backend?.details, it.errors)));
    let (created_at, sent, errors) = run.unwrap_or_default();
    report::check_errors(&errors).map_err(|fault| Error::invalid(&rows.path, fault))?;
    rows.identify("row", |entry| &entry.case.id, |entry, id| entry.case.id = id)?;

    let Rows { path, hash, items: mut entries, lines } = rows;
    let whole = Whole::new(seen.finish(), &entries);
    for (entry, line) in entries.iter_mut().zip(lines) {
        whole.settle(entry).map_err(|fault| Error::at_line(&path, line, fault))?;
    }
    let invalid = |fault| Error::invalid(&path, fault);
    whole.check_columns(&entries).map_err(invalid)?;
    check_options(&whole.options, &rules.options).map_err(invalid)?;
    let model = sole_model(&entries, rules).map_err(invalid)?;
    check_question(&entries, rules, policy).map_err(invalid)?;

    let (count, mut contents) = (entries.len(), HashSet::default());
    let is_new = |Entry { context, case, .. }: &Entry| {
        let content = context.as_ref().and_then(|context| context.content);
        content.is_none_or(|content| contents.insert((content, case.label.clone())))
    };
    let cases: Vec<_> = entries.into_iter().filter(is_new).map(|entry| entry.case).collect();
    let origin = Origin {
        digest: Some(hash).filter(|hash| !hash.is_empty()),
        model,
        wording: sent.question_digest,
        created_at,
        unanswered: errors.len(),
        copies: count - cases.len(),
        is_top_only: whole.is_top_only,
        path,
        ..Origin::default()
    };
    Ok((cases, origin))
}

/// Each row counts as a line of a file called `rows`.
fn in_memory(
    rows: &[Row],
    rules: &Rules,
    read: impl Fn(&Answer<'_>) -> Result<Entry, String>,
) -> Result<Rows<Entry>, Error> {
    let path = PathBuf::from("rows");
    let entry = |(row, line): (&Row, usize)| {
        row.read(&rules.options, &read).map_err(|fault| Error::at_line(&path, line, fault))
    };
    let items = rows.iter().zip(1..).map(entry).try_collect()?;
    Ok(Rows { path, hash: String::new(), items, lines: (1..=rows.len()).collect() })
}

fn check_options(found: &Options, asked: &Options) -> Result<(), String> {
    match found.iter().find(|option| asked.are_all && asked.find(option).is_none()) {
        Some(other) => Err(format!(
            "has the option {other:?}, and the policy's question has {}; name the options as it \
             does, or ask the model again in that wording",
            listed(asked.iter())
        )),
        None => Ok(()),
    }
}

fn sole_model(entries: &[Entry], rules: &Rules) -> Result<Option<Model>, String> {
    let named = entries.iter().filter_map(|entry| Some(&entry.context.as_ref()?.model));
    let models: Vec<_> = named.filter(|model| model.is_named()).dedup().sorted().dedup().collect();
    let Some(&model) = models.first() else { return Ok(None) };
    if !models.iter().all(|other| model.is_same(other)) {
        let mend = "a threshold holds for one, so keep the rows of the model that you run";
        return Err(format!("names more than one model ({}); {mend}", listed(models)));
    }
    let pins = rules.pins();
    if !pins.is_empty() && model.pins(pins).is_empty() {
        let pinned = listed(pins.iter().map(|pin| &pin.model));
        let mend = "label the pinned model's answers, or change the pin";
        return Err(format!("was answered by {model}, and the policy pins {pinned}; {mend}"));
    }
    Ok(Some(model.clone()))
}

/// Any two yes-or-no questions have the same options, so only the name can show a mix-up.
fn check_question(entries: &[Entry], rules: &Rules, policy: Option<&Policy>) -> Result<(), String> {
    let given = entries.iter().filter_map(|entry| entry.context.as_ref()?.decision.as_ref());
    let names: Vec<&CompactString> = given.dedup().sorted().dedup().collect();
    match (names.as_slice(), policy.zip(rules.decision.as_ref())) {
        ([_, _, ..], _) => {
            Err(format!("is about more than one decision ({}); keep one's rows", listed(names)))
        }
        ([name], Some((policy, asked))) if **name != *asked.id && policy.get(name).is_some() => {
            Err(format!("is about the policy's decision {name}, not {}", asked.id))
        }
        _ => Ok(()),
    }
}
