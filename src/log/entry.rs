//! One verdict's line: written from a ruling, and read back.

use std::sync::LazyLock;

use smol_str::SmolStr;
use time::OffsetDateTime;

use super::chain::Draft;
use super::{HoldReason, LogError, MAX_ENTRY_BYTES};
use crate::action::Rule;
use crate::gate::{GuardRuling, Next, Ruling, Timestamp};
use crate::json::{
    Document, Each, FromJson, IfSome, Json, ReadError, Stored, Value, Verbatim, Wanted, Writer,
    members,
};
use crate::record::Record;
use crate::route::{Outcome, Reason};

/// What stands inside an entry is embedded, so that it may be as deep as it could be on its own.
static ENTRY: LazyLock<Wanted> = LazyLock::new(|| {
    let own =
        ["logged_at", "now", "operation", "subject", "permitted", "next", "next_before", "error"];
    let inner = ["decisions", "inputs", "resolution"].map(|key| (key, Wanted::Embedded));
    Wanted::members(own.map(|key| (key, Wanted::Everything)).into_iter().chain(inner))
});
static DECISIONS: LazyLock<Wanted> = LazyLock::new(|| {
    let read = ["question", "outcome", "selected", "reasons", "findings"];
    Wanted::items(Wanted::members(read.map(|key| (key, Wanted::Everything))))
});
static INPUTS: LazyLock<Wanted> = LazyLock::new(|| {
    Wanted::items(Wanted::members([
        ("question", Wanted::Everything),
        ("operations", Wanted::Everything),
        ("decision", Wanted::Embedded),
        ("records", Wanted::items(Wanted::Embedded)),
    ]))
});

pub(super) fn draft(ruling: &Ruling) -> Result<Draft, LogError> {
    let now = Timestamp::from(ruling.now());
    now.as_str().parse::<Timestamp>().map_err(|_| LogError::Time)?;
    let draft = Draft::new(&NewEntry { ruling, now });
    if draft.sealed_len() > MAX_ENTRY_BYTES { Err(LogError::TooLarge) } else { Ok(draft) }
}

struct NewEntry<'r> {
    ruling: &'r Ruling,
    now: Timestamp,
}

impl Json for NewEntry<'_> {
    /// The explanation is left out, as it may quote a vendor, who may quote a customer.
    fn write(&self, out: &mut Writer) {
        let (ruling, clock) = (self.ruling, Timestamp::from(OffsetDateTime::now_utc()));
        members!(out, {
            "curbi_log": 1.0,
            "kind": "verdict",
            "logged_at": clock.as_str(),
            "now": self.now.as_str(),
            "operation": ruling.operation(),
            "subject": ruling.subject(),
            "permitted": ruling.next() == Next::Proceed,
            "next": ruling.next(),
            "error": ruling.error().map(ToString::to_string),
            "decisions": Each(ruling.guards()),
            "inputs": Each(ruling.guards().iter().map(NewInput)),
            "next_before": IfSome(ruling.resolution().map(|resolution| resolution.next_before)),
            "resolution": ruling.resolution(),
        });
    }

    fn size_hint(&self) -> usize {
        500 + 2500 * self.ruling.guards().len()
    }
}

struct NewInput<'r>(&'r GuardRuling);

impl Json for NewInput<'_> {
    fn write(&self, out: &mut Writer) {
        members!(out, {
            "question": self.0.question(),
            "operations": Each(self.0.guard.operations.iter()),
            "decision": Verbatim(&self.0.guard.decision.compiled),
            "records": Each(self.0.records()),
        });
    }
}

/// A verdict that was logged. `Display` tells it in one line that is safe to print.
#[derive(Debug, Clone)]
pub struct Entry {
    number: u64,
    line: String,
    logged_at: OffsetDateTime,
    pub(super) now: Timestamp,
    operation: SmolStr,
    subject: SmolStr,
    next: Next,
    /// What the gate said, before any resolution.
    pub(super) gates_next: Next,
    error: Option<String>,
    pub(super) guards: Vec<GuardSummary>,
    // These three are JSON, as it stands in the line.
    pub(super) decisions: Box<[u8]>,
    inputs: Box<[u8]>,
    resolution: Option<String>,
}

#[derive(Debug, Clone)]
pub(super) struct GuardSummary {
    pub(super) question: SmolStr,
    pub(super) outcome: Outcome,
    pub(super) selected: Option<SmolStr>,
    pub(super) reasons: Vec<Reason>,
    pub(super) is_contradicted: bool,
}

/// All that one guard was routed over.
pub(super) struct Input {
    pub(super) question: SmolStr,
    pub(super) operations: Vec<SmolStr>,
    /// The compiled decision's JSON.
    pub(super) decision: Box<[u8]>,
    pub(super) records: Vec<Record>,
}

impl Entry {
    pub(super) fn read(line: &[u8], number: u64) -> Result<Self, ReadError> {
        let line = line.trim_ascii_end();
        let document = Document::parse_part(line, &ENTRY, MAX_ENTRY_BYTES)?;
        let stored = Stored(document.root());
        let next = stored.required("next", Value::parsed)?;
        stored
            .required("permitted", |is| is.as_bool().filter(|&is| is == (next == Next::Proceed)))?;
        let decisions = stored.required("decisions", Value::embedded)?;
        let text = |json| str::from_utf8(json).unwrap_or_default().to_owned();
        Ok(Self {
            number,
            line: text(line),
            logged_at: stored.required("logged_at", Value::parsed::<Timestamp>)?.instant(),
            now: stored.required("now", Value::parsed)?,
            operation: stored.required("operation", Value::parsed)?,
            subject: stored.required("subject", Value::parsed)?,
            next,
            gates_next: stored.optional("next_before", Value::parsed)?.unwrap_or(next),
            error: stored.nullable("error", Value::parsed)?,
            guards: each(decisions, &DECISIONS, GuardSummary::read)?,
            decisions: decisions.into(),
            inputs: stored.required("inputs", Value::embedded)?.into(),
            resolution: stored.nullable("resolution", Value::embedded)?.map(text),
        })
    }

    /// Its place among the chain's verdicts, from 1. Rotation does not start the count again.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// When it was logged, by the writer's clock.
    pub fn logged_at(&self) -> OffsetDateTime {
        self.logged_at
    }

    /// The time at which the host had it judged.
    pub fn now(&self) -> OffsetDateTime {
        self.now.instant()
    }

    /// The action's operation.
    pub fn operation(&self) -> &str {
        &self.operation
    }

    /// The action's subject.
    pub fn subject(&self) -> &str {
        &self.subject
    }

    /// What the host was told to do, after any resolution.
    pub fn next(&self) -> Next {
        self.next
    }

    /// Whether the host got a permit.
    pub fn is_permitted(&self) -> bool {
        self.next == Next::Proceed
    }

    /// Why an exchange was unusable.
    pub fn error(&self) -> Option<&str> {
        self.error.as_deref()
    }

    /// Each guard's question, with its outcome.
    pub fn outcomes(&self) -> impl ExactSizeIterator<Item = (&str, Outcome)> {
        self.guards.iter().map(|guard| (guard.question.as_str(), guard.outcome))
    }

    /// Why the gate held it, each reason once. A resolution may have permitted it even so.
    pub fn reasons(&self) -> Vec<HoldReason> {
        match self.error {
            Some(_) => vec![HoldReason::Unusable],
            None => HoldReason::all_of(
                self.guards.iter().map(|guard| (guard.reasons.as_slice(), guard.is_contradicted)),
            ),
        }
    }

    /// The JSON of Flow's resolution record, if a second judgment was sought.
    pub fn resolution(&self) -> Option<&str> {
        self.resolution.as_deref()
    }

    /// The whole line as it is stored, less its line feed.
    pub fn as_json(&self) -> &str {
        &self.line
    }

    pub(super) fn inputs(&self) -> Result<Vec<Input>, ReadError> {
        each(&self.inputs, &INPUTS, |stored| {
            let record = |record: Value<'_>| {
                let json = record.embedded().ok_or(ReadError::Member("records"))?;
                Record::from_members(Stored(Document::parse_stored(json)?.root()))
            };
            let records = stored.required("records", Value::as_array)?.iter().map(record);
            Ok(Input {
                question: stored.required("question", Value::parsed)?,
                operations: stored.required("operations", Value::as_strings)?,
                decision: stored.required("decision", Value::embedded)?.into(),
                records: records.collect::<Result<_, _>>()?,
            })
        })
    }
}

/// Reads each object of an array.
fn each<T>(
    json: &[u8],
    wanted: &Wanted,
    read: impl Fn(Stored<'_>) -> Result<T, ReadError>,
) -> Result<Vec<T>, ReadError> {
    let document = Document::parse_part(json, wanted, MAX_ENTRY_BYTES)?;
    document.root().as_array().ok_or(ReadError::Altered)?.iter().map(Stored).map(read).collect()
}

impl GuardSummary {
    fn read(stored: Stored<'_>) -> Result<Self, ReadError> {
        let mut findings = stored.required("findings", Value::as_array)?.iter();
        let rule = |finding: Value<'_>| finding.get("rule")?.parsed();
        Ok(Self {
            question: stored.required("question", Value::parsed)?,
            outcome: stored.required("outcome", Value::parsed)?,
            selected: stored.nullable("selected", Value::parsed)?,
            reasons: stored.required("reasons", Value::each_parsed::<Reason, _>)?,
            is_contradicted: findings.any(|finding| rule(finding) == Some(Rule::Contradicted)),
        })
    }
}
