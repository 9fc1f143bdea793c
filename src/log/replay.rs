//! Routing every entry again, under the decisions that it stores.

use std::fmt;
use std::sync::Arc;

use foldhash::HashMap;
use smol_str::SmolStr;

use super::entry::Input;
use super::{Entry, FaultKind, LogError, Reader, entries, one_line};
use crate::gate::{
    Arguments, GateEntry, Guard, Next, Plan, Proposal, Ruling, StoredResolution, Terms, is_soft,
};
use crate::json::{Document, Each, Json, ReadError, Writer, members};
use crate::policy::Decision;
use crate::receipt::Receipt;
use crate::text::Printable;

/// How many differences are kept to show.
const KEPT: usize = 20;
/// How many compiled decisions are remembered, so that memory stays bounded in any log.
const REMEMBERED: usize = 1024;

/// Whether each entry's verdict follows from what the entry stores. `Display` reports it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Replay {
    /// How many were routed again.
    pub entries: u64,
    /// How many came out otherwise.
    pub different: u64,
    /// The first twenty of those.
    pub differences: Vec<Difference>,
}

/// An entry whose verdict does not follow from what it stores.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// Its [number](Entry::number).
    pub entry: u64,
    /// Its subject.
    pub subject: String,
    /// What does not follow.
    pub what: String,
}

impl Reader<'_> {
    /// Routes every entry's records again, under its own decisions and at its own time, and
    /// compares the verdict, its findings and its receipts with those that were logged.
    ///
    /// A verdict is compared as it was before any resolution, which is checked but not sought again.
    ///
    /// # Errors
    ///
    /// If the log is not intact, or cannot be read.
    pub fn replay(mut self) -> Result<Replay, LogError> {
        let (mut replay, mut compiled) = (Replay::default(), Compiled::default());
        while let Some(entry) = self.next().transpose()? {
            let ruling = compiled.route(&entry);
            let ruling = ruling.map_err(|error| self.fault(FaultKind::Unreadable(error)))?;
            replay.entries += 1;
            if let Some(what) = difference(&entry, &ruling) {
                replay.different += 1;
                if replay.differences.len() < KEPT {
                    let (subject, entry) = (entry.subject().into(), entry.number());
                    replay.differences.push(Difference { entry, subject, what });
                }
            }
        }
        Ok(replay)
    }
}

fn difference(entry: &Entry, ruling: &Ruling) -> Option<String> {
    // The exchange that was unusable is not stored. It left every guard without records.
    let next = if entry.error().is_some() { Next::AskAgain } else { ruling.next() };
    if next != entry.gates_next {
        Some(format!("logged as {}, but routes as {ruling}", entry.gates_next))
    } else if one_line(&Each(ruling.guards())).as_bytes() != &*entry.decisions {
        Some("its outcomes, findings or receipts are not those of its records".into())
    } else {
        resolution_flaw(entry, ruling).map(str::to_owned)
    }
}

fn resolution_flaw(entry: &Entry, ruling: &Ruling) -> Option<&'static str> {
    let Some(record) = entry.resolution() else {
        return (entry.next() != entry.gates_next).then_some("it was changed without a resolution");
    };
    let record = Document::parse_stored(record.as_bytes()).ok();
    let Some(Ok(stored)) = record.as_ref().map(|record| StoredResolution::verify(record.root()))
    else {
        return Some("its resolution does not match its digest");
    };
    let receipts = ruling.receipts().map(Receipt::digest);
    if (stored.operation, stored.subject) != (entry.operation(), entry.subject())
        || !receipts.eq(stored.receipt_digests)
    {
        Some("its resolution is another verdict's")
    } else if !is_soft(ruling) {
        Some("it has a resolution, but is no soft hold")
    } else {
        (stored.decision.next() != entry.next()).then_some("it is not what its resolution decided")
    }
}

/// The decisions met so far, by question and JSON. Most logs repeat a few.
#[derive(Default)]
struct Compiled(HashMap<(SmolStr, Box<[u8]>), Arc<Decision>>);

impl Compiled {
    fn route(&mut self, entry: &Entry) -> Result<Ruling, ReadError> {
        let (mut guards, mut all_records) = (Vec::new(), Vec::new());
        for Input { question, operations, decision, records } in entry.inputs()? {
            let decision = self.decision((question, decision))?;
            guards.push(Guard { decision, operations, question: None, question_digest: None });
            all_records.extend(records);
        }
        let plan =
            Plan::of_guards(Terms::new(vec![GateEntry::new(entry.operation()).into()]), guards);
        Ok(Ruling::new(&plan.into(), proposal(entry), &all_records, Vec::new(), entry.now()))
    }

    fn decision(&mut self, key: (SmolStr, Box<[u8]>)) -> Result<Arc<Decision>, ReadError> {
        if let Some(known) = self.0.get(&key) {
            return Ok(Arc::clone(known));
        }
        let decision = Decision::compile(&key.0, Document::parse_stored(&key.1)?.root());
        let decision = Arc::new(decision.map_err(|_| ReadError::Member("decision"))?);
        if self.0.len() == REMEMBERED {
            self.0.clear();
        }
        self.0.insert(key, Arc::clone(&decision));
        Ok(decision)
    }
}

impl Replay {
    /// Whether every entry came out as it was logged.
    pub fn is_same(&self) -> bool {
        self.different == 0
    }

    /// `{"ok", "entries", "different", "differences": [{"entry", "subject", "what"}]}`.
    pub fn to_json(&self) -> String {
        one_line(self)
    }
}

impl Json for Replay {
    fn write(&self, out: &mut Writer) {
        members!(out, {
            "ok": self.is_same(),
            "entries": self.entries as f64,
            "different": self.different as f64,
            "differences": Each(&self.differences),
        });
    }
}

impl Json for Difference {
    fn write(&self, out: &mut Writer) {
        members!(out, { "entry": self.entry as f64, "subject": self.subject, "what": self.what });
    }
}

impl fmt::Display for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (all, different) = (self.entries, self.different);
        write!(
            f,
            "replayed {}: {} as logged, {different} different",
            entries(all),
            all - different
        )?;
        self.differences.iter().try_for_each(|Difference { entry, subject, what }| {
            write!(f, "\n  #{entry} {}: {}", Printable(subject), Printable(what))
        })
    }
}

pub(super) fn proposal(entry: &Entry) -> Proposal {
    Proposal {
        subject: entry.subject().into(),
        arguments: Arguments::default(),
        logged_digest: None,
        over_limit: Vec::new(),
    }
}
