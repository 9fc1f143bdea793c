//! A verdict's line, read back.

use std::sync::LazyLock;

use smol_str::SmolStr;
use time::OffsetDateTime;

use super::line::{count, instant};
use super::{HoldReason, MAX_ENTRY_BYTES};
use crate::action::Rule;
use crate::gate::{Next, Objections, Timestamp, Unusable, UnusableCause};
use crate::json::{Digest, Document, FromJson, ReadError, Stored, Value, Wanted};
use crate::record::Record;
use crate::route::{Outcome, Reason};

/// What stands inside an entry is embedded, so that it may be as deep as it could be on its own.
static ENTRY: LazyLock<Wanted> = LazyLock::new(|| {
    let inner = ["decisions", "inputs", "gate", "arguments", "resolution"];
    let own = [
        "curbi_log",
        "logged_at",
        "now",
        "operation",
        "subject",
        "error",
        "unusable",
        "over_limit",
        "arguments_digest",
        "repeat_digest",
        "permitted",
        "next",
        "next_before",
        "earlier_permit",
        "earlier_rejection",
        "withdrawn",
    ];
    let inner = inner.map(|key| (key, Wanted::Embedded));
    Wanted::members(own.map(|key| (key, Wanted::Everything)).into_iter().chain(inner))
});
static DECISIONS: LazyLock<Wanted> = LazyLock::new(|| {
    let read = ["question", "outcome", "selected", "reasons", "findings"];
    let receipt = ("receipt", Wanted::members([("record_digests", Wanted::Everything)]));
    Wanted::items(Wanted::members(
        read.map(|key| (key, Wanted::Everything)).into_iter().chain([receipt]),
    ))
});
static INPUTS: LazyLock<Wanted> = LazyLock::new(|| {
    Wanted::items(Wanted::members([
        ("question", Wanted::Everything),
        ("question_digest", Wanted::Everything),
        ("operations", Wanted::Everything),
        ("decision", Wanted::Embedded),
        ("records", Wanted::items(Wanted::Embedded)),
    ]))
});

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
    /// What the gate said, before any resolution and before the ledger.
    pub(crate) gates_next: Next,
    error: Option<String>,
    pub(super) unusable: Vec<Unusable>,
    /// The names of the arguments that are outside `at_most`.
    pub(super) over_limit: Vec<SmolStr>,
    pub(super) objections: Objections,
    pub(super) guards: Vec<GuardSummary>,
    /// None in format 1.
    pub(super) bound: Option<Bound>,
    // These three are JSON, as it stands in the line.
    pub(super) decisions: Box<[u8]>,
    inputs: Box<[u8]>,
    resolution: Option<String>,
}

/// What a verdict was bound to, besides its subject.
#[derive(Debug, Clone)]
pub(super) struct Bound {
    /// The JSON of the `gate` entries that it ran under.
    pub(super) gate: Box<[u8]>,
    /// The JSON of the arguments that were disclosed.
    pub(super) arguments: String,
    arguments_digest: Digest,
    repeat_digest: Option<Digest>,
}

#[derive(Debug, Clone)]
pub(super) struct GuardSummary {
    pub(super) question: SmolStr,
    pub(super) outcome: Outcome,
    pub(super) selected: Option<SmolStr>,
    pub(super) reasons: Vec<Reason>,
    pub(super) is_contradicted: bool,
    pub(super) is_answered: bool,
}

/// All that one guard was routed over.
pub(crate) struct Input {
    pub(crate) question: SmolStr,
    /// The digest of the wording that it was asked in, unless that varies or is not known.
    pub(crate) wording: Option<Digest>,
    pub(crate) operations: Vec<SmolStr>,
    /// The compiled decision's JSON.
    pub(crate) decision: Box<[u8]>,
    pub(crate) records: Vec<Record>,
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
        let error: Option<String> = stored.nullable("error", Value::parsed)?;
        let is_bound = stored.required("curbi_log", count)? > 1;
        Ok(Self {
            number,
            line: text(line)?,
            logged_at: stored.required("logged_at", instant)?,
            now: stored.required("now", Value::parsed)?,
            operation: stored.required("operation", Value::parsed)?,
            subject: stored.required("subject", Value::parsed)?,
            next,
            gates_next: stored.optional("next_before", Value::parsed)?.unwrap_or(next),
            unusable: error.as_deref().map_or(Ok(Vec::new()), |error| unusable(stored, error))?,
            error,
            over_limit: stored.optional("over_limit", Value::as_strings)?.unwrap_or_default(),
            objections: Objections {
                earlier_permit: stored.optional("earlier_permit", count)?,
                earlier_rejection: stored.optional("earlier_rejection", count)?,
                withdrawn: stored.optional("withdrawn", Value::parsed)?,
            },
            guards: each(decisions, &DECISIONS, GuardSummary::read)?,
            bound: is_bound.then(|| Bound::read(stored)).transpose()?,
            decisions: decisions.into(),
            inputs: stored.required("inputs", Value::embedded)?.into(),
            resolution: stored.nullable("resolution", Value::embedded)?.map(text).transpose()?,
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

    /// The JSON object of the action's arguments that the policy disclosed.
    pub fn arguments(&self) -> &str {
        self.bound.as_ref().map_or("{}", |bound| &bound.arguments)
    }

    /// The digest of all its arguments. Format 1 has none.
    pub fn arguments_digest(&self) -> Option<Digest> {
        self.bound.as_ref().map(|bound| bound.arguments_digest)
    }

    /// The digest by which its repeats are found.
    pub(super) fn repeat_digest(&self) -> Option<Digest> {
        self.bound.as_ref().map(|bound| bound.repeat_digest.unwrap_or(bound.arguments_digest))
    }

    /// What the host was told to do.
    pub fn next(&self) -> Next {
        self.next
    }

    /// Whether the host got a permit.
    pub fn is_permitted(&self) -> bool {
        self.next == Next::Proceed
    }

    /// The entry under which the same thing had been permitted before.
    pub fn earlier_permit(&self) -> Option<u64> {
        self.objections.earlier_permit
    }

    /// The entry under which a person had rejected the same thing.
    pub fn earlier_rejection(&self) -> Option<u64> {
        self.objections.earlier_rejection
    }

    /// Why an exchange was unusable.
    pub fn error(&self) -> Option<&str> {
        self.error.as_deref()
    }

    /// Each guard's question, with its outcome.
    pub fn outcomes(&self) -> impl ExactSizeIterator<Item = (&str, Outcome)> {
        self.guards.iter().map(|guard| (guard.question.as_str(), guard.outcome))
    }

    /// Why it was held, each reason once. A resolution may have permitted it even so.
    pub fn reasons(&self) -> Vec<HoldReason> {
        let guards = self.judged_guards().map(|(_, it)| (&*it.reasons, it.is_contradicted));
        let is_over_limit = !self.over_limit.is_empty();
        HoldReason::all_of(guards, &self.unusable, is_over_limit, Some(&self.objections))
    }

    /// The guards with their positions, less those whose answer was lost with an unusable exchange.
    pub(super) fn judged_guards(&self) -> impl Iterator<Item = (usize, &GuardSummary)> {
        self.guards.iter().enumerate().filter(|(_, it)| self.error.is_none() || it.is_answered)
    }

    /// The JSON of Flow's resolution record, if a second judgment was sought.
    pub fn resolution(&self) -> Option<&str> {
        self.resolution.as_deref()
    }

    /// The whole line as it is stored, less its line feed.
    pub fn as_json(&self) -> &str {
        &self.line
    }

    pub(crate) fn inputs(&self) -> Result<Vec<Input>, ReadError> {
        each(&self.inputs, &INPUTS, |stored| {
            let record = |record: Value<'_>| {
                let json = record.embedded().ok_or(ReadError::Member("records"))?;
                Record::from_members(Stored(Document::parse_stored(json)?.root()))
            };
            let records = stored.required("records", Value::as_array)?.iter().map(record);
            Ok(Input {
                question: stored.required("question", Value::parsed)?,
                wording: stored.0.get("question_digest").and_then(Value::parsed),
                operations: stored.required("operations", Value::as_strings)?,
                decision: stored.required("decision", Value::embedded)?.into(),
                records: records.collect::<Result<_, _>>()?,
            })
        })
    }
}

/// Part of a line that has been parsed.
pub(super) fn text(json: &[u8]) -> Result<String, ReadError> {
    simdutf8::basic::from_utf8(json).map(str::to_owned).map_err(|_| ReadError::Altered)
}

/// The exchanges behind an entry's `error`. Format 1 says no more than that there was one.
fn unusable(stored: Stored<'_>, error: &str) -> Result<Vec<Unusable>, ReadError> {
    let logged = || UnusableCause::Logged(error.into());
    let Some(exchanges) = stored.optional("unusable", Value::as_array)? else {
        return Ok(vec![Unusable::new(0, 1, logged(), None)]);
    };
    let exchange = |stored: Stored<'_>| {
        let is_cut_short = stored.required("cut_short", Value::as_bool)?;
        let cause = if is_cut_short { UnusableCause::CutShort } else { logged() };
        Ok(Unusable::new(0, 1, cause, stored.nullable("asked", Value::as_strings)?))
    };
    exchanges.iter().map(Stored).map(exchange).collect()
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

impl Bound {
    fn read(stored: Stored<'_>) -> Result<Self, ReadError> {
        Ok(Self {
            gate: stored.required("gate", Value::embedded)?.into(),
            arguments: text(stored.required("arguments", Value::embedded)?)?,
            arguments_digest: stored.required("arguments_digest", Value::parsed)?,
            repeat_digest: stored.optional("repeat_digest", Value::parsed)?,
        })
    }
}

impl GuardSummary {
    fn read(stored: Stored<'_>) -> Result<Self, ReadError> {
        let mut findings = stored.required("findings", Value::as_array)?.iter();
        let rule = |finding: Value<'_>| finding.get("rule")?.parsed();
        let records =
            stored.required("receipt", |receipt| receipt.get("record_digests")?.as_array())?;
        Ok(Self {
            question: stored.required("question", Value::parsed)?,
            outcome: stored.required("outcome", Value::parsed)?,
            selected: stored.nullable("selected", Value::parsed)?,
            reasons: stored.required("reasons", Value::each_parsed::<Reason, _>)?,
            is_contradicted: findings.any(|finding| rule(finding) == Some(Rule::Contradicted)),
            is_answered: records.len() > 0,
        })
    }
}
