//! The verdicts that a receipt log drew, as a sample for each pinned model.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use compact_str::ToCompactString;
use time::OffsetDateTime;

use crate::ask::Question;
use crate::calibrate::case::{Case, Label, Origin};
use crate::calibrate::model::Model;
use crate::calibrate::rules::Rules;
use crate::calibrate::standing::Standing;
use crate::calibrate::{Error, Sample, Samples};
use crate::data::{self, wording::counted};
use crate::log::{Entry, History};
use crate::policy::Decision;
use crate::policy_file::PolicyFile;
use crate::record::Record;
use crate::route::would_act_on;

/// What a log is called in messages and certificates. Its own name may be a URL with a password.
const NAME: &str = "receipt log";
const DAY_SECONDS: f64 = 86_400.0;

/// One model's answer in a drawn verdict.
struct Drawn {
    entry: u64,
    model: Model,
    /// `None` if the model declined, or gave no probabilities.
    case: Option<Case>,
}

impl Samples {
    /// Takes the verdicts that were drawn for `question`, are within its calibration's age limit at
    /// `now`, and were asked in the policy's present wording. A label on any other is not used.
    ///
    /// Each pin gets the answers of the version that answered last. If any were drawn after a
    /// withdrawal, only those count, since the earlier ones are from before things changed.
    ///
    /// # Errors
    ///
    /// If the log cannot be read, or none of those verdicts has a label.
    pub fn read_log(
        history: &History,
        policy: &PolicyFile,
        question: &str,
        now: OffsetDateTime,
    ) -> Result<Self, Error> {
        let standing = Standing::read(policy, question)?;
        let refuse = |fault: String| Error::from(data::Error::invalid(Path::new(NAME), fault));
        let draw = format!("run curbi log draw LOG --question {question} --size N");
        let own = history.draws().iter().filter(|draw| draw.question == question);
        let drawn: usize = own.map(|draw| draw.entries.len()).sum();
        if drawn == 0 {
            return Err(refuse(format!(
                "nothing was drawn for {question}; {draw}, and label its sheet"
            )));
        }
        let by_pin = answers(history, &standing, now)?;
        if by_pin.is_empty() {
            let (drawn, days) =
                (counted(drawn, "drawn verdict"), standing.decision.max_calibration_age_days);
            return Err(refuse(format!(
                "of {drawn}, none is from the last {days} days, in the policy's present wording and \
                 from a pinned model; {draw}"
            )));
        }
        let withdrawal = history.withdrawals().iter().rfind(|it| it.question == question);
        let is_later = |answer: &Drawn| withdrawal.is_none_or(|it| answer.entry > it.after);
        let has_later = by_pin.values().flatten().any(is_later);

        let mut samples = Vec::new();
        for answers in by_pin.into_values() {
            let (count, model) = (answers.len(), answers.last().map(|last| last.model.clone()));
            let counts =
                |it: &Drawn| Some(&it.model) == model.as_ref() && is_later(it) == has_later;
            let kept: Vec<_> = answers.into_iter().filter(counts).map(|it| it.case).collect();
            let origin = Origin {
                path: NAME.into(),
                digest: Some(history.head().hash().to_string()),
                wording: standing.question.as_ref().map(Question::digest),
                unanswered: kept.iter().filter(|case| case.is_none()).count(),
                outdated: count - kept.len(),
                withdrawn_at: withdrawal.map(|withdrawal| withdrawal.at),
                is_log: true,
                model,
                ..Origin::default()
            };
            let cases: Vec<_> = kept.into_iter().flatten().collect();
            if cases.iter().any(Case::is_labelled) {
                let rules = Rules::new(&standing.decision, standing.question.as_ref());
                samples.push(Sample::new(&cases, origin, rules)?);
            }
        }
        samples.sort_by_key(|sample| Reverse(sample.counted()));
        let mut samples = samples.into_iter();
        let first = samples.next().ok_or_else(|| {
            refuse(format!(
                "no drawn verdict that counts for {question} has a label; curbi log draw --owed \
                 prints their sheet, and curbi log label stores it"
            ))
        })?;
        Ok(Self { first, others: samples.collect() })
    }
}

/// By the position of their pin, in the log's order.
fn answers(
    history: &History,
    standing: &Standing,
    now: OffsetDateTime,
) -> Result<BTreeMap<usize, Vec<Drawn>>, Error> {
    let (decision, mut by_pin) = (&*standing.decision, BTreeMap::<_, Vec<Drawn>>::new());
    let wording = standing.question.as_ref().map(Question::digest);
    history.for_each_verdict(|line| {
        if !history.is_drawn(line.number(), &decision.id) {
            return Ok(());
        }
        let entry = line.parse()?;
        if (now - entry.now()).as_seconds_f64() > decision.max_calibration_age_days * DAY_SECONDS {
            return Ok(());
        }
        let inputs = entry.inputs().map_err(|error| line.unreadable(error))?;
        let asked = inputs.iter().filter(|it| it.question == decision.id && it.wording == wording);
        let label = history.label(entry.number(), &decision.id);
        for record in asked.flat_map(|input| &input.records) {
            let model = Model::of(record);
            let position = match *model.pins(&decision.pins) {
                [only] => only,
                [] if decision.pins.is_empty() => 0,
                _ => continue,
            };
            let answers = by_pin.entry(position).or_default();
            if answers.last().is_none_or(|last| last.entry != entry.number()) {
                let case = case(&entry, record, label, decision);
                answers.push(Drawn { entry: entry.number(), model, case });
            }
        }
        Ok(())
    })?;
    Ok(by_pin)
}

fn case(entry: &Entry, record: &Record, label: Option<&str>, decision: &Decision) -> Option<Case> {
    let selected = record.selected()?;
    Some(Case {
        id: entry.number().to_compact_string(),
        has_own_id: true,
        selected: selected.into(),
        probability: record.probability(selected).filter(|number| (0.0..=1.0).contains(number))?,
        label: match label {
            None => Label::Missing,
            Some(label) if label == selected => Label::Selected,
            Some(label) => Label::Other(label.into()),
        },
        acts: would_act_on(decision, record),
        time: Some(entry.now()),
        input: Some(entry.subject().into()),
    })
}
