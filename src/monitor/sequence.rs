//! Some of an operation's answers in the log's order, and what they show so far.

use serde::{Serialize, Serializer};

use super::Detector;
use crate::calibrate::Target;
use crate::gate::Timestamp;
use crate::log::{LogError, VerdictLine};
use crate::stats::Tally;

/// Enough points for a plot. Past that, neighbours are merged, so memory does not grow with a log.
const MOST_POINTS: usize = 512;

/// Answers that authorized an operation, and the evidence that too many of them are wrong.
#[derive(Debug, Clone)]
pub struct Sequence {
    pub(crate) detector: Detector,
    answers: usize,
    /// Of those with a label, the ones that are right.
    pub(crate) right: Tally,
    alarm: Option<Alarm>,
    /// For each run of `stride` answers, the entry at which the evidence was greatest, and that evidence.
    pub(crate) trace: Vec<(u64, f64)>,
    stride: usize,
}

/// The verdict at which the evidence first reached its limit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Alarm {
    /// Its number in the log.
    pub entry: u64,
    /// When it was judged, in RFC 3339.
    pub now: String,
}

impl Sequence {
    pub(super) fn new(target: Target) -> Self {
        let (detector, right) = (Detector::new(target), Tally::default());
        Self { detector, answers: 0, right, alarm: None, trace: Vec::new(), stride: 1 }
    }

    /// `is_right` is `None` for an answer without a label.
    pub(super) fn add(
        &mut self,
        line: &VerdictLine<'_>,
        is_right: Option<bool>,
    ) -> Result<(), LogError> {
        self.detector.observe(is_right != Some(false));
        if let Some(is_right) = is_right {
            self.right.add(is_right);
        }
        if self.detector.has_alarm() && self.alarm.is_none() {
            let now = Timestamp::from(line.parse()?.now()).to_string();
            self.alarm = Some(Alarm { entry: line.number(), now });
        }
        self.plot((line.number(), self.detector.evidence()));
        self.answers += 1;
        Ok(())
    }

    fn plot(&mut self, point: (u64, f64)) {
        let greater = |a: (u64, f64), b: (u64, f64)| if b.1 > a.1 { b } else { a };
        if self.answers == MOST_POINTS * self.stride {
            self.trace = self.trace.as_chunks().0.iter().map(|&[a, b]| greater(a, b)).collect();
            self.stride *= 2;
        }
        match self.trace.last_mut() {
            Some(last) if !self.answers.is_multiple_of(self.stride) => {
                *last = greater(*last, point);
            }
            _ => self.trace.push(point),
        }
    }

    /// How many answers it has.
    pub fn answers(&self) -> usize {
        self.answers
    }

    /// How many of them have a label.
    pub fn labelled(&self) -> usize {
        self.right.count
    }

    /// How many of those are wrong.
    pub fn wrong(&self) -> usize {
        self.right.count - self.right.yes
    }

    /// Where it raised the alarm, if it has.
    pub fn alarm(&self) -> Option<&Alarm> {
        self.alarm.as_ref()
    }
}

impl Serialize for Sequence {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeStruct;

        let mut members = serializer.serialize_struct("Sequence", 6)?;
        members.serialize_field("answers", &self.answers)?;
        members.serialize_field("labelled", &self.labelled())?;
        members.serialize_field("wrong", &self.wrong())?;
        members.serialize_field("evidence", &self.detector.evidence())?;
        members.serialize_field("limit", &self.detector.limit())?;
        members.serialize_field("alarm_at", &self.alarm)?;
        members.end()
    }
}
