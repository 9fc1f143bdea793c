//! Sending a report's failing pairs again, to see whether they still fail.

use foldhash::HashMap;
use serde::Serialize;
use serde_json::value::to_raw_value;

use super::answer::{BackendInfo, CallResult};
use super::backend::Backend;
use super::caller::Caller;
use super::checks::{Check, Status};
use super::contract::{Contract, ContractInfo};
use super::dataset::Case;
use super::decision::DecisionSpec;
use super::error::{CallError, Error, Result};
use super::fuzz::findings::Fuzzing;
use super::fuzz::generate::Generator;
use super::fuzz::pair::{Pair, Trial};
use super::fuzz::step::Steps;
use super::json::{Each, object};
use super::render::outline::{Block, Outline, short_hash};
use super::render::{self, Content, Document};
use super::report::Report;
use super::results::Results;
use super::session::Session;
use super::settings::properties::{Property, PropertyName};

const KINDS: [&str; 2] = ["transformed", "reduced"];
/// How many pairs the text lists. The JSON has them all.
const MOST_LISTED: usize = 1000;

/// What became of a report's pairs when they were sent again. It fails if any is reproduced.
#[derive(Debug, Clone)]
#[must_use]
pub struct Replay<'a> {
    report: &'a Report,
    created_at: String,
    contract: ContractInfo,
    backend: BackendInfo,
    pairs: Vec<Replayed<'a>>,
}

#[derive(Debug, Clone)]
struct Replayed<'a> {
    pair: &'a Pair,
    /// The contract's, or else the report's.
    property: Option<&'a Property>,
    /// Whether the stored seed still gives this pair. Paraphrases do not come from the seed.
    regenerated: Option<bool>,
    original: CallResult,
    /// One for each of the pair's own trials.
    results: Box<[CallResult]>,
    is_reproduced: bool,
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
    contract: &'a Contract,
    backend: &Backend,
    ids: &[String],
    session: &Session,
) -> Result<Replay<'a>> {
    report.check_contract(contract)?;
    let fuzzing = report.properties.as_ref();
    let fuzzing =
        fuzzing.ok_or_else(|| report.fault("has no pairs; make it with `fuzz` or `test --all`"))?;
    let pairs = fuzzing.select(ids, &report.cases).map_err(|fault| report.fault(fault))?;
    if let Some((name, fault)) =
        pairs.iter().find_map(|p| Some((p.property, backend.model.cannot_show(p.property)?)))
    {
        return Err(contract.fault(format!("properties.{name}: {fault}")));
    }
    let drawn =
        fuzzing.config.enabled().filter(|property| property.name != PropertyName::Paraphrase);
    let generators: HashMap<_, _> =
        drawn.map(|p| (p.name, Generator::new(p, report.decision(), &fuzzing.settings))).collect();

    let send = |caller: &Caller<'_>, pair: &'a Pair| {
        let (case, id) = (&report.cases[pair.case], pair.id(&report.cases));
        let property = contract.properties.get(pair.property).or(fuzzing.config.get(pair.property));
        let original = caller.ask(&case.id, &case.input, None)?;
        let again = |Trial { variant, .. }: &Trial| {
            caller.ask(&id, &variant.input, variant.shown.as_deref())
        };
        let results = pair.trials().map(again).collect::<Result<_>>()?;
        let regenerated =
            generators.get(&pair.property).map(|generator| pair.comes_from(generator, case));
        let replayed =
            Replayed { pair, property, regenerated, original, results, is_reproduced: false };
        let is_reproduced =
            replayed.examples(caller.decision).any(|example| example.is_reproduced());
        Ok(Replayed { is_reproduced, ..replayed })
    };
    let (pairs, backend) = Caller::scope(contract, backend, session, None, |caller| {
        caller.each("pairs", caller.work(), pairs.into_iter(), |pair| send(caller, pair))
    })?;

    if let Some(error) = pairs.iter().find_map(Replayed::error)
        && !pairs.iter().any(|replayed| replayed.is_reproduced)
    {
        let fault = format!("nothing was reproduced, but a call failed: {error}");
        return Err(Error::backend(&backend.name, fault));
    }
    Ok(Replay { report, created_at: render::now(), contract: contract.info(), backend, pairs })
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
        generator.drafts(case).iter().flatten().nth(self.sample).is_some_and(|draft| {
            stored.steps.are(&draft.steps)
                && draft.variant.shown == stored.variant.shown
                && draft.variant.input.same_as(&stored.variant.input)
        })
    }
}

/// One of a pair's trials, then and now.
struct Example<'a> {
    kind: &'static str,
    stored: &'a Trial,
    again: Trial,
}

impl Example<'_> {
    /// A stored error is reproduced only by an error of its kind.
    fn is_reproduced(&self) -> bool {
        match &self.stored.result {
            Err(stored) => self.again.result.as_ref().is_err_and(|error| error.kind == stored.kind),
            Ok(_) => !self.again.violations.is_empty(),
        }
    }
}

impl Replayed<'_> {
    /// They are judged when they are wanted, since a judged trial takes four times the memory.
    fn examples(&self, decision: &DecisionSpec) -> impl Iterator<Item = Example<'_>> + Clone {
        let trials = KINDS.into_iter().zip(self.pair.trials()).zip(&self.results);
        trials.map(|((kind, stored), result)| {
            let mut again =
                Trial::unjudged(Steps::Drawn([].into()), stored.variant.clone(), result.clone());
            if let Some(property) = self.property.filter(|_| stored.result.is_ok()) {
                again.judge(property, decision, &self.original);
            }
            Example { kind, stored, again }
        })
    }

    fn error(&self) -> Option<&CallError> {
        let mut calls = self.results.iter().chain([&self.original]);
        calls.find_map(|result| result.as_ref().err())
    }
}

impl Replay<'_> {
    fn entry(&self, replayed: &Replayed<'_>) -> (String, Vec<String>) {
        let verdict = if replayed.is_reproduced { "REPRODUCED" } else { "not reproduced" };
        let is_lost = replayed.regenerated == Some(false);
        let note = if is_lost { " · the seed no longer gives it" } else { "" };
        let original = replayed.original.as_ref().err().map(|error| format!("original: {error}"));
        let examples =
            replayed.examples(&self.contract.decision).map(|Example { kind, again, .. }| {
                format!("{kind}: {} ({})", again.variant, again.finding())
            });
        let name = format!("{}: {verdict}{note}", replayed.pair.id(&self.report.cases));
        (name, original.into_iter().chain(examples).collect())
    }
}

impl Content for Replay<'_> {
    fn json(&self) -> impl Serialize {
        let results = Results { decision: &self.contract.decision, backend: &self.backend };
        let pairs = self.pairs.iter().map(move |replayed| {
            let id = move || replayed.pair.id(&self.report.cases);
            let case_id = &self.report.cases[replayed.pair.case].id;
            let examples = replayed.examples(results.decision).map(move |example| {
                let json = object! {
                    kind: example.kind,
                    stored_violations: &example.stored.violations,
                    stored_error: example.stored.result.as_ref().err(),
                    #[serde(flatten)]
                    trial: example.again.json(results, id()),
                    error: example.again.result.as_ref().err(),
                    reproduced: example.is_reproduced(),
                };
                to_raw_value(&json).ok()
            });
            object! {
                id: id(),
                property: replayed.pair.property,
                case_id: case_id,
                regenerated: replayed.regenerated,
                original: replayed.original.as_ref().ok().map(|a| results.json(case_id, a)),
                original_error: replayed.original.as_ref().err(),
                examples: Each(examples),
                reproduced: replayed.is_reproduced,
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
            outcomes: Each(pairs),
        }
    }

    fn outline(&self) -> Outline<'_> {
        let is_same = self.contract.hash == self.report.contract.hash;
        let contract = short_hash(self.contract.path.as_deref(), &self.contract.hash);
        let (total, reproduced) =
            (self.pairs.len(), self.pairs.iter().filter(|pair| pair.is_reproduced).count());
        let facts = Block::Facts(vec![
            ("report", self.report.file_name().unwrap_or_else(|| "(in memory)".into())),
            ("contract", if is_same { contract } else { contract + " (not the report's hash)" }),
            ("backend", self.backend.to_string()),
            ("Pairs", format!("{total} sent again · {reproduced} reproduced")),
        ]);
        let entries =
            self.pairs.iter().take(MOST_LISTED).map(|replayed| self.entry(replayed)).collect();
        let verdict =
            if reproduced > 0 { "a stored failure is reproduced" } else { "nothing is reproduced" };
        Outline {
            title: self.contract.decision.title("curbi eval replay"),
            status: self.status(),
            summary: vec![facts],
            checks: &[],
            details: vec![Block::List { title: "Pairs", total, entries }],
            verdict,
        }
    }
}

impl Document for Replay<'_> {
    fn checks(&self) -> &[Check] {
        &[]
    }

    fn status(&self) -> Status {
        if self.pairs.iter().any(|pair| pair.is_reproduced) { Status::Fail } else { Status::Pass }
    }
}
