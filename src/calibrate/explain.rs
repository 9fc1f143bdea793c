//! A calibration in words, for the terminal and the page.

use std::fmt;

use super::{Calibration, Group};
use crate::data::wording::{chosen_percent, counted, listed, number, percent};
use crate::text::Printable;

pub(crate) const ASSUMPTION: &str = "This assumes that the labelled cases are an independent \
    sample of the traffic to come, answered by the same model.";

impl Calibration<'_> {
    /// The one sentence that a manager needs.
    pub(crate) fn verdict(&self) -> String {
        let (sample, target) = (self.sample, self.target());
        let (accuracy, confidence) =
            (chosen_percent(target.accuracy), chosen_percent(target.confidence));
        let answers = match self.groups() {
            [Group { operation: Some(operation), .. }] => format!("that authorize {operation}"),
            [_] => "acted on".to_owned(),
            _ => "that authorize each operation".to_owned(),
        };
        let promise = format!("at least {accuracy} of the answers {answers} are right");
        match self.act_at() {
            Some(act_at) => format!(
                "Act at {act_at} or above: with {confidence} confidence {promise}, and that \
                 covers {} of cases.",
                percent(self.coverage())
            ),
            None if sample.is_trivial(target) => format!(
                "No threshold: a target of {accuracy} tests no model, since {} is already right \
                 for {} of the labelled cases.",
                sample.rules.sole_operation().map_or_else(
                    || "always giving the same answer".to_owned(),
                    |operation| format!("always permitting {operation}")
                ),
                percent(sample.baseline)
            ),
            None => format!(
                "No threshold: {} cannot show with {confidence} confidence that {promise}.",
                counted(self.cases(), "labelled case")
            ),
        }
    }

    /// What would help if there is no threshold, and what the guarantee leaves out if there is.
    /// The sentences may hold users' text: show them as [`Printable`].
    pub fn notes(&self) -> Vec<String> {
        let rest = match self.act_at() {
            Some(_) => self.another_echo().into_iter().chain(self.unmeasured_models()).collect(),
            None if self.sample.is_trivial(self.target()) => vec![self.above_the_baseline()],
            None => self.advice(),
        };
        self.missing_labels().into_iter().chain(self.still_withdrawn()).chain(rest).collect()
    }

    fn still_withdrawn(&self) -> Option<String> {
        let (measured, withdrawn) =
            self.sample.measured_at.as_ref().zip(self.sample.origin.withdrawn_at)?;
        (measured.instant() <= withdrawn).then(|| {
            "These answers are from before the decision was withdrawn, so they do not lift that: \
             draw and label later ones."
                .to_owned()
        })
    }

    fn missing_labels(&self) -> Option<String> {
        let sample = self.sample;
        (sample.unlabelled > 0 && !sample.is_labelled_at_random).then(|| {
            format!(
                "Without a label: {}, counted as wrong wherever they would act. Label them or, if \
                 chance alone chose which were labelled, leave them out with --labelled-at-random.",
                counted(sample.unlabelled, "case")
            )
        })
    }

    fn above_the_baseline(&self) -> String {
        match self.sample.baseline {
            1.0 => "Add labelled cases for which that would be wrong.".to_owned(),
            // Rounded up, so that any target above the number shown is above the baseline.
            baseline => format!("The target must exceed {}.", (baseline * 1e6 - 1e-6).ceil() / 1e6),
        }
    }

    fn advice(&self) -> Vec<String> {
        let (sample, target) = (self.sample, self.target());
        let (group, answers) = sample.smallest_group();
        let act = sample
            .rules
            .operation(group)
            .map_or_else(|| "act".to_owned(), |operation| format!("authorize {operation}"));
        let mut advice = Vec::new();
        if answers.count < target.labels_needed() {
            advice.push(format!(
                "It takes at least {} that {act}, all of them right, and there are {}.",
                counted(target.labels_needed(), "labelled answer"),
                number(answers.count)
            ));
        }
        let tallies = sample.ranking.tally_all();
        let short = tallies.iter().filter(|group| group.count < target.labels_needed()).count();
        if short > 1 {
            advice.push(format!("{short} of the {} operations have too few.", tallies.len()));
        }
        // While labels are missing, the mistakes that an estimate rests on may be none.
        let has_gaps = sample.ranking.unlabelled() > 0;
        advice.extend((!has_gaps).then(|| match sample.more_labels_for(target) {
            Some(more) => format!(
                "Label about {}: if they are like these, that should do.",
                counted(more, "more case")
            ),
            None if answers.count == 0 => format!(
                "No answer would {act} at any threshold: check allowed and min_margin, or label \
                 cases that call for it."
            ),
            None if answers.count < target.labels_needed() => {
                "With the mistakes seen so far, even that many may not be enough.".to_owned()
            }
            None => "More labels are unlikely to help: even its surest answers are wrong too \
                     often, or too few."
                .to_owned(),
        }));
        advice.extend(sample.best_under(target).map(|(lower, act_at)| {
            let accuracy = chosen_percent(lower.accuracy);
            format!("The most that these labels can certify is {accuracy}, at {act_at}.")
        }));
        advice
    }

    fn another_echo(&self) -> Option<String> {
        let (model, pins) = (self.sample.origin.model.as_ref()?, self.sample.rules.pins());
        model.pins(pins).into_iter().find_map(|at| {
            let (old, new) = (pins[at].echo.as_deref()?, model.echo(&pins[at])?);
            (old != new).then(|| {
                format!("This threshold is for {new}, not the pinned {old}: writing it sets echo.")
            })
        })
    }

    /// One `act_at` serves every pinned model, but the data comes from one.
    fn unmeasured_models(&self) -> Option<String> {
        let pins = self.sample.rules.pins();
        let measured = self.sample.origin.model.as_ref().map(|model| model.pins(pins));
        // A log gives each pin that has answers a result of its own.
        (measured.as_ref().map_or(1, Vec::len) < pins.len() && !self.sample.origin.is_log).then(|| {
            format!(
                "The policy pins {}, and these answers vouch for one model only: calibrate each. \
                 Writing keeps every result, and sets act_at to the highest.",
                listed(pins.iter().map(|pin| &pin.model))
            )
        })
    }

    /// Where the answers came from.
    pub(crate) fn provenance(&self) -> Vec<(&'static str, String)> {
        let sample = self.sample;
        let left_out = [
            (sample.cases + sample.unlabelled - sample.counted(), "without a label"),
            (sample.origin.unanswered, "unanswered"),
            (sample.origin.outdated, "from an earlier version or before the withdrawal"),
            (sample.origin.copies, "that repeat another row"),
        ];
        let top_only =
            "the top options only, so no threshold of 0.5 or less, or that min_margin could affect";
        let left_out = left_out.into_iter().filter(|(count, _)| *count > 0);
        let left_out = listed(left_out.map(|(count, why)| format!("{} {why}", number(count))));
        let cases = counted(sample.cases, "labelled case");
        [
            ("decision", sample.rules.decision.as_ref().map(|decision| decision.id.to_string())),
            ("data", Some(format!("{}, {cases}", sample.origin.path.display()))),
            ("left out", Some(left_out).filter(|text| !text.is_empty())),
            ("gives", sample.origin.is_top_only.then(|| top_only.to_owned())),
            ("model", sample.origin.model.as_ref().map(ToString::to_string)),
            ("measured", sample.measured_at.as_ref().map(ToString::to_string)),
        ]
        .into_iter()
        .filter_map(|(name, value)| Some((name, value?)))
        .collect()
    }
}

impl fmt::Display for Calibration<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n", Printable(self.verdict()))?;
        for (name, value) in self.provenance() {
            writeln!(f, "  {name:9} {}", Printable(value))?;
        }
        for group in self.groups() {
            let Some(accuracy) = group.accuracy else { continue };
            write!(f, "  {:9} {}", "acts on", counted(group.acted, "case"))?;
            if let Some(operation) = &group.operation {
                write!(f, " for {}", Printable(operation))?;
            }
            write!(f, ", {} right", percent(accuracy))?;
            if let Some(share) = group.let_through {
                write!(f, "; lets through {} of those that do not warrant it", percent(share))?;
            }
            writeln!(f)?;
        }
        writeln!(f)?;
        for note in self.notes() {
            writeln!(f, "{}", Printable(note))?;
        }
        f.write_str(ASSUMPTION)
    }
}
