//! Sending a report's failing pairs again, to see whether they still fail.

use std::io::{self, Write};

use foldhash::HashMap;
use serde::Serialize;

use super::generate::Generator;
use super::{Fuzzing, Pair, PropertyName, Trial};
use crate::eval::answer::Outcome;
use crate::eval::backend::{Backend, BackendInfo};
use crate::eval::caller::Caller;
use crate::eval::checks::{Check, Status};
use crate::eval::contract::{Contract, ContractInfo};
use crate::eval::dataset::Case;
use crate::eval::error::{CallError, Error, Result};
use crate::eval::render::{
    self, Block, Document, Each, Entry, Format, Outline, object, short_hash,
};
use crate::eval::report::{Report, Results};
use crate::eval::session::Session;

const KINDS: [&str; 2] = ["transformed", "reduced"];

/// What became of a report's pairs when they were sent again. It fails if any is reproduced.
#[derive(Debug, Clone)]
#[must_use]
pub struct Replay<'a> {
    report: &'a Report,
    created_at: String,
    contract: ContractInfo,
    backend: BackendInfo,
    outcomes: Vec<Replayed<'a>>,
}

#[derive(Debug, Clone)]
struct Replayed<'a> {
    pair: &'a Pair,
    case: &'a Case,
    /// Whether the stored seed still gives this pair. Paraphrases do not come from the seed.
    regenerated: Option<bool>,
    original: Outcome,
    /// One for each of the pair's own trials.
    trials: Vec<Trial>,
}

/// Sends the pairs `ids` of a report again, or with no ids all that failed: the original, the
/// stored transformation, and its reduced form.
///
/// # Errors
///
/// If the report has no properties or no such pair, or is about another decision; and if nothing
/// is reproduced but a call failed, since a backend that is down has fixed nothing.
pub fn replay<'a>(
    report: &'a Report,
    contract: &Contract,
    backend: &Backend,
    ids: &[String],
    session: &Session,
) -> Result<Replay<'a>> {
    report.check_contract(contract)?;
    let fuzzing = report.properties.as_ref();
    let fuzzing =
        fuzzing.ok_or_else(|| report.fault("has no pairs; make it with `fuzz` or `test --all`"))?;
    let pairs = fuzzing.select(ids, &report.cases).map_err(|fault| report.fault(fault))?;
    let drawn =
        fuzzing.config.enabled().filter(|property| property.name != PropertyName::Paraphrase);
    let generators: HashMap<_, _> =
        drawn.map(|p| (p.name, Generator::new(p, report.decision(), &fuzzing.settings))).collect();

    let send = |caller: &Caller<'_>, pair: &'a Pair| {
        let (case, id) = (&report.cases[pair.case], pair.id(&report.cases));
        let property = contract.properties.get(pair.property).or(fuzzing.config.get(pair.property));
        let original = caller.ask(&case.id, &case.input, None)?;
        let again = |stored: &Trial| {
            let outcome =
                caller.ask(&id, &stored.variant.input, stored.variant.shown.as_deref())?;
            let mut trial = Trial::unjudged(Vec::new(), stored.variant.clone(), outcome);
            if let Some(property) = property.filter(|_| stored.outcome.is_ok()) {
                trial.judge(property, caller.decision, &original);
            }
            Ok(trial)
        };
        let trials = pair.trials().map(again).collect::<Result<_>>()?;
        let regenerated =
            generators.get(&pair.property).map(|generator| pair.comes_from(generator, case));
        Ok(Replayed { pair, case, regenerated, original, trials })
    };
    let (outcomes, backend) = Caller::scope(contract, backend, session, None, |caller| {
        caller.each("pairs", caller.work(), pairs.into_iter(), |pair| send(caller, pair))
    })?;

    if let Some(error) = outcomes.iter().find_map(Replayed::error)
        && !outcomes.iter().any(Replayed::is_reproduced)
    {
        let fault = format!("nothing was reproduced, but a call failed: {error}");
        return Err(Error::backend(&backend.name, fault));
    }
    Ok(Replay { report, created_at: render::now(), contract: contract.info(), backend, outcomes })
}

impl Fuzzing {
    fn select(&self, ids: &[String], cases: &[Case]) -> Result<Vec<&Pair>, String> {
        if ids.is_empty() {
            return Ok(self.pairs.iter().filter(|pair| pair.fails()).collect());
        }
        let by_id: HashMap<_, _> = self.pairs.iter().map(|pair| (pair.id(cases), pair)).collect();
        let find = |id| by_id.get(id).copied().ok_or_else(|| format!("has no pair {id:?}"));
        ids.iter().map(find).collect()
    }
}

impl Pair {
    fn comes_from(&self, generator: &Generator<'_>, case: &Case) -> bool {
        let stored = &self.trial;
        generator.drafts(case).unwrap_or_default().get(self.sample).is_some_and(|draft| {
            (&draft.steps, &draft.variant.shown) == (&stored.steps, &stored.variant.shown)
                && draft.variant.input.same_as(&stored.variant.input)
        })
    }
}

/// A stored error is reproduced only by an error of its kind.
fn is_reproduced(stored: &Trial, again: &Trial) -> bool {
    match &stored.outcome {
        Err(stored) => again.outcome.as_ref().is_err_and(|error| error.kind == stored.kind),
        Ok(_) => !again.violations.is_empty(),
    }
}

impl Replayed<'_> {
    /// Each example's kind, and its trial then and now.
    fn examples(&self) -> impl Iterator<Item = (&'static str, (&Trial, &Trial))> + Clone {
        KINDS.into_iter().zip(self.pair.trials().zip(&self.trials))
    }

    fn error(&self) -> Option<&CallError> {
        let mut calls = self.trials.iter().map(|trial| &trial.outcome).chain([&self.original]);
        calls.find_map(|outcome| outcome.as_ref().err())
    }

    fn is_reproduced(&self) -> bool {
        self.examples().any(|(_, (stored, again))| is_reproduced(stored, again))
    }
}

impl Replay<'_> {
    /// The ids of the pairs that still fail.
    pub fn reproduced(&self) -> impl Iterator<Item = String> {
        let reproduced = self.outcomes.iter().filter(|outcome| outcome.is_reproduced());
        reproduced.map(|outcome| outcome.pair.id(&self.report.cases))
    }

    fn json(&self) -> impl Serialize {
        let results = Results { decision: &self.contract.decision, backend: &self.backend };
        let outcomes = self.outcomes.iter().map(move |outcome| {
            let id = || outcome.pair.id(&self.report.cases);
            let examples = outcome.examples().map(move |(kind, (stored, again))| {
                object! {
                    kind: kind,
                    stored_violations: &stored.violations,
                    stored_error: stored.outcome.as_ref().err(),
                    #[serde(flatten)]
                    trial: again.json(results, id()),
                    error: again.outcome.as_ref().err(),
                    reproduced: is_reproduced(stored, again),
                }
            });
            object! {
                id: id(),
                property: outcome.pair.property,
                case_id: &outcome.case.id,
                regenerated: outcome.regenerated,
                original: outcome.original.as_ref().ok().map(|a| results.json(&outcome.case.id, a)),
                original_error: outcome.original.as_ref().err(),
                examples: Each(examples),
                reproduced: outcome.is_reproduced(),
            }
        });
        object! {
            #[serde(flatten)]
            stamp: render::stamp("replay_version", &self.created_at, self.status()),
            source: self.report.file_name(),
            contract_path: &self.contract.path,
            contract_hash: &self.contract.hash,
            contract_changed: self.contract.hash != self.report.contract.hash,
            backend: &self.backend,
            outcomes: Each(outcomes),
        }
    }

    fn outline(&self) -> Outline<'_> {
        let is_same = self.contract.hash == self.report.contract.hash;
        let contract = short_hash(self.contract.path.as_deref(), &self.contract.hash);
        let (total, reproduced) = (self.outcomes.len(), self.reproduced().count());
        let facts = Block::Facts(vec![
            ("report", self.report.file_name().unwrap_or_default()),
            ("contract", if is_same { contract } else { contract + " (not the report's hash)" }),
            ("backend", self.backend.to_string()),
            ("Pairs", format!("{total} sent again · {reproduced} reproduced")),
        ]);
        let entries = self.outcomes.iter().map(|outcome| self.entry(outcome)).collect();
        Outline {
            title: self.contract.decision.title("curbi eval replay"),
            status: self.status(),
            summary: vec![facts],
            checks: &[],
            details: vec![Block::List { title: "Pairs", total, entries }],
            verdict: if reproduced > 0 {
                "a stored failure is reproduced"
            } else {
                "nothing is reproduced"
            },
        }
    }

    fn entry(&self, outcome: &Replayed<'_>) -> Entry {
        let verdict = if outcome.is_reproduced() { "REPRODUCED" } else { "not reproduced" };
        let note =
            if outcome.regenerated == Some(false) { " · the seed no longer gives it" } else { "" };
        let original = outcome.original.as_ref().err().map(|error| format!("original: {error}"));
        let examples = outcome
            .examples()
            .map(|(kind, (_, t))| format!("{kind}: {} ({})", t.variant, t.finding()));
        let name = format!("{}: {verdict}{note}", outcome.pair.id(&self.report.cases));
        Entry { name, lines: original.into_iter().chain(examples).collect() }
    }
}

impl Document for Replay<'_> {
    fn checks(&self) -> &[Check] {
        &[]
    }

    fn status(&self) -> Status {
        if self.outcomes.iter().any(Replayed::is_reproduced) { Status::Fail } else { Status::Pass }
    }

    fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        render::write(format, out, || self.json(), || self.outline())
    }
}
