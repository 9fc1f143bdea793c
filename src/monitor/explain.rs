//! What the monitor found, in words, for the terminal and the page.

use std::fmt;

use super::sequence::Sequence;
use super::watch::{Monitor, WatchedDecision, WatchedOperation};
use crate::data::wording::{chosen_percent, counted, listed, number, percent};
use crate::text::Printable;

impl Monitor {
    /// The one sentence that a manager needs.
    pub(crate) fn verdict(&self) -> String {
        let broken = self.decisions().iter().flat_map(|decision| {
            let operations = decision.operations.iter().filter(|it| it.has_alarm());
            operations.map(move |WatchedOperation { operation, .. }| {
                format!(
                    "{operation} by {} ({})",
                    decision.question,
                    chosen_percent(decision.target)
                )
            })
        });
        let operations = self.decisions().iter().flat_map(|decision| &decision.operations);
        match operations.map(|operation| operation.all.labelled).sum() {
            _ if self.has_alarm() => format!(
                "Alarm: the answers that authorize {} are right less often than was certified.",
                listed(broken)
            ),
            0 => "No alarm, but no answer that was acted on has a label yet.".to_owned(),
            labelled => format!("No alarm after {}.", counted(labelled, "labelled answer")),
        }
    }

    /// What to do next. The sentences may hold users' text: show them as [`Printable`].
    pub fn notes(&self) -> Vec<String> {
        let unread = (self.unread > 0).then(|| {
            format!(
                "The first {} are in archives that were not found; name them with --archive.",
                counted(usize::try_from(self.unread).unwrap_or(usize::MAX), "verdict")
            )
        });
        self.decisions().iter().flat_map(WatchedDecision::notes).chain(unread).collect()
    }
}

impl WatchedDecision {
    fn notes(&self) -> impl Iterator<Item = String> {
        let question = &self.question;
        let has_answers = self.operations.iter().any(|operation| operation.all.answers > 0);
        let notes = [
            self.withdrawn.then(|| {
                format!(
                    "{question} is withdrawn: its permits go to a person until it is calibrated on \
                     later answers."
                )
            }),
            (self.alarm && !self.withdrawn).then(|| {
                format!("{question} still acts. --withdraw holds its permits for a person.")
            }),
            (!has_answers).then(|| {
                format!(
                    "{question} has not acted as this policy has it. Do the hosts run this policy?"
                )
            }),
            (self.drawn == 0).then(|| {
                format!(
                    "Nothing was drawn for {question}, so only complaints can raise its alarm. Run \
                     curbi log draw LOG --question {question} --size N."
                )
            }),
            (self.labels_owed > 0).then(|| {
                format!(
                    "{question} is owed {}; until then those answers count as right. curbi log \
                     draw --owed prints their sheet.",
                    counted(self.labels_owed, "label")
                )
            }),
        ];
        notes.into_iter().flatten()
    }
}

impl WatchedOperation {
    /// `96.0% (93.1% to 97.7%)`
    pub(crate) fn accuracy_in_words(&self) -> Option<String> {
        let (accuracy, (low, high)) = self.accuracy.zip(self.interval)?;
        Some(format!("{} ({} to {})", percent(accuracy), percent(low), percent(high)))
    }
}

impl fmt::Display for Monitor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", Printable(self.verdict()))?;
        for WatchedDecision { question, act_at, target, operations, .. } in self.decisions() {
            let target = chosen_percent(*target);
            write!(f, "\n\n{}: certified {target} right, acts at {act_at}", Printable(question))?;
            for operation in operations {
                write!(f, "\n  {}", Printable(&operation.operation))?;
                if let Some(accuracy) = operation.accuracy_in_words() {
                    write!(f, ": {accuracy} right")?;
                }
                for (name, sequence) in [("drawn", &operation.drawn), ("all", &operation.all)] {
                    let [labelled, wrong] = [sequence.labelled, sequence.wrong].map(number);
                    let answers = counted(sequence.answers, "answer");
                    write!(f, "\n    {name:5}  {answers}, {labelled} labelled, {wrong} wrong; ")?;
                    let Sequence { evidence, limit, .. } = sequence;
                    match &sequence.alarm_at {
                        Some(alarm) => write!(f, "alarm at entry {} ({})", alarm.entry, alarm.now)?,
                        None => write!(f, "evidence {evidence:.2}, alarm at {limit:.0}")?,
                    }
                }
            }
        }
        let mut gap = "\n\n";
        self.notes().iter().try_for_each(|note| {
            write!(f, "{}{}", std::mem::replace(&mut gap, "\n"), Printable(note))
        })
    }
}
