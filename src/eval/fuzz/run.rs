//! Running the properties: draw the pairs, send them, and minimise those that fail.

use super::apply::Subject;
use super::findings::Fuzzing;
use super::generate::{Draft, Generator};
use super::pair::{Pair, Reduced, Skip, Trial, pair_id};
use super::paraphrase::Paraphraser;
use super::step::{self, Steps};
use crate::eval::answer::CallResult;
use crate::eval::caller::{Caller, Work};
use crate::eval::contract::Contract;
use crate::eval::dataset::Case;
use crate::eval::error::{CallError, CallErrorKind, Result};
use crate::eval::options::Options;
use crate::eval::settings::properties::{
    FuzzSettings, Properties, Property, PropertyName, Transform,
};
use crate::eval::settings::scalars::{LARGEST_SEED, OnByDefault, Seed};
use crate::eval::value::Object;

/// The properties to run, checked before any call is paid for.
pub(crate) struct Plan {
    settings: FuzzSettings,
    pub(crate) config: Properties,
    paraphraser: Option<Paraphraser>,
}

/// What a property makes of one case: its drafts, or why it has none. The outer error is the
/// paraphrase source's.
type Drawn = Result<Result<Vec<Draft>, String>, CallError>;

/// A pair before it is sent. With an error, it never is.
struct Planned<'a> {
    property: &'a Property,
    case: usize,
    sample: usize,
    draft: Draft,
    error: Option<Box<CallError>>,
}

impl Plan {
    pub(crate) fn new(contract: &Contract, options: &Options) -> Result<Self> {
        let mut config = contract.properties.clone();
        if let Some(name) = options.properties.iter().find(|name| config.get(**name).is_none()) {
            return Err(contract.fault(format!("properties.{name}: is not enabled")));
        }
        if config.enabled().next().is_none() {
            return Err(
                contract.fault("properties: none is enabled; add one, such as option_order")
            );
        }
        if !options.properties.is_empty() {
            config.0.retain(|property| options.properties.contains(&property.name));
        }
        let settings = FuzzSettings {
            seed: Seed(options.seed.unwrap_or(*contract.fuzz.seed)),
            minimize: OnByDefault(options.minimize.unwrap_or(*contract.fuzz.minimize)),
            ..contract.fuzz.clone()
        };
        if *settings.seed > LARGEST_SEED {
            return Err(contract.fault(format!("fuzz.seed: must be {LARGEST_SEED} or less")));
        }
        let paraphraser = config
            .paraphrase_source()
            .map(|source| Paraphraser::open(source, contract))
            .transpose()?;
        Ok(Self { settings, config, paraphraser })
    }

    /// `originals` has one result for each case.
    pub(crate) fn run(
        self,
        caller: &Caller<'_>,
        cases: &[Case],
        originals: &[CallResult],
    ) -> Result<Fuzzing> {
        let (mut planned, mut skipped) = (Vec::new(), Vec::new());
        for property in self.config.enabled() {
            for (case, drawn) in self.draw(property, caller, cases)?.into_iter().enumerate() {
                let plan = |sample, draft, error| Planned { property, case, sample, draft, error };
                match drawn {
                    Ok(Ok(drafts)) => {
                        planned.extend((0..).zip(drafts).map(|(n, d)| plan(n, d, None)));
                    }
                    Ok(Err(reason)) => skipped.push(Skip { property: property.name, case, reason }),
                    Err(error) => {
                        let variant = self.subject(caller, &cases[case]).unchanged();
                        let draft = Draft { steps: Vec::new(), variant };
                        planned.push(plan(0, draft, Some(error.into())));
                    }
                }
            }
        }
        let pairs = caller.each("pairs", caller.work(), planned.into_iter(), |planned| {
            let index = planned.case;
            self.send(caller, planned, &cases[index], &originals[index])
        })?;
        let (settings, config) = (self.settings, self.config);
        let mut fuzzing = Fuzzing { settings, config, summaries: Vec::new(), pairs, skipped };
        fuzzing.summarize(cases.len(), |_| true);
        Ok(fuzzing)
    }

    fn subject<'a>(&'a self, caller: &Caller<'a>, case: &'a Case) -> Subject<'a> {
        Subject::new(case, caller.decision, &self.settings)
    }

    fn draw(&self, property: &Property, caller: &Caller<'_>, cases: &[Case]) -> Result<Vec<Drawn>> {
        let generator = Generator::new(property, caller.decision, &self.settings);
        let stage = property.name.as_str();
        let (Transform::Paraphrase { samples, .. }, Some(source)) =
            (&property.transform, &self.paraphraser)
        else {
            let draw = |case| Ok(Ok(generator.drafts(case)));
            return caller.each(stage, Work::Computing, cases.iter(), draw);
        };
        caller.each(stage, source.work(), cases.iter(), |case| {
            let text = match self.subject(caller, case).text() {
                Ok(text) => text,
                Err(reason) => return Ok(Ok(Err(reason))),
            };
            let texts =
                source.reword((&case.id, &text), samples.0, *self.settings.seed, caller.session)?;
            Ok(texts.map(|texts| generator.reworded(case, texts)))
        })
    }

    fn send(
        &self,
        caller: &Caller<'_>,
        planned: Planned<'_>,
        case: &Case,
        original: &CallResult,
    ) -> Result<Pair> {
        let Planned { property, sample, draft, error, .. } = planned;
        let provenance = match &self.paraphraser {
            Some(source) if property.name == PropertyName::Paraphrase && error.is_none() => {
                source.provenance.clone()
            }
            _ => Object::default(),
        };
        let error = error.map(|error| *error).or_else(|| {
            let message = format!("the original case errored ({})", original.as_ref().err()?.kind);
            Some(CallError::new(CallErrorKind::Original, message))
        });
        let id = pair_id(property.name, case, sample);
        let attempt = |Draft { steps, variant }: Draft| {
            let result = caller.ask(&id, &variant.input, variant.shown.as_deref())?;
            let mut trial = Trial::unjudged(Steps::Drawn(Box::from(steps)), variant, result);
            trial.judge(property, caller.decision, original);
            Ok(trial)
        };
        let trial = match error {
            Some(error) => {
                Trial::unjudged(Steps::Drawn(draft.steps.into()), draft.variant, Err(error))
            }
            None => attempt(draft)?,
        };
        let reduced = if *self.settings.minimize && !trial.violations.is_empty() {
            self.minimize(&self.subject(caller, case), &trial, attempt)?
        } else {
            None
        };
        Ok(Pair { property: property.name, case: planned.case, sample, provenance, trial, reduced })
    }

    /// Adopts the first simpler transformation that still has violations, and starts over from it.
    fn minimize(
        &self,
        subject: &Subject<'_>,
        failing: &Trial,
        attempt: impl Fn(Draft) -> Result<Trial>,
    ) -> Result<Option<Box<Reduced>>> {
        let (mut best, mut backend_calls) = (None::<Trial>, 0);
        loop {
            let Steps::Drawn(steps) = &best.as_ref().unwrap_or(failing).steps else {
                return Ok(None);
            };
            let adopted = step::simpler(steps)
                .filter_map(|steps| Some(Draft { variant: subject.apply(&steps)?, steps }))
                .take(*self.settings.max_minimize_calls - backend_calls)
                .inspect(|_| backend_calls += 1)
                .map(&attempt)
                .find(|trial| !trial.as_ref().is_ok_and(|trial| trial.violations.is_empty()));
            match adopted {
                Some(trial) => best = Some(trial?),
                None => return Ok(best.map(|trial| Box::new(Reduced { trial, backend_calls }))),
            }
        }
    }
}
