//! Some of an operation's answers in the log's order, and what they show so far.

use std::cmp::max_by;

use serde::Serialize;

use super::Detector;
use crate::calibrate::Target;
use crate::gate::Timestamp;
use crate::log::{LogError, VerdictLine};

/// Enough points for a plot. Past that, neighbours are merged, so memory does not grow with a log.
const MOST_POINTS: usize = 512;

/// Answers that authorized an operation, and the evidence that too many of them are wrong.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Sequence {
    pub(crate) answers: usize,
    pub(crate) labelled: usize,
    pub(crate) wrong: usize,
    pub(super) evidence: f64,
    pub(crate) limit: f64,
    pub(super) alarm_at: Option<Alarm>,
    #[serde(skip)]
    detector: Detector,
    /// For each run of `stride` answers, the entry at which the evidence was greatest, and that evidence.
    #[serde(skip)]
    pub(crate) trace: Vec<(u64, f64)>,
    #[serde(skip)]
    stride: usize,
}

/// The verdict at which the evidence first reached its limit, and when that was judged.
#[derive(Debug, Clone, Serialize)]
pub(super) struct Alarm {
    pub(super) entry: u64,
    pub(super) now: String,
}

impl Sequence {
    pub(super) fn new(target: Target) -> Self {
        let detector = Detector::new(target);
        Self {
            answers: 0,
            labelled: 0,
            wrong: 0,
            evidence: detector.evidence(),
            limit: detector.limit(),
            alarm_at: None,
            detector,
            trace: Vec::new(),
            stride: 1,
        }
    }

    /// `is_right` is `None` for an answer without a label.
    pub(super) fn add(
        &mut self,
        line: &VerdictLine<'_>,
        is_right: Option<bool>,
    ) -> Result<(), LogError> {
        self.detector.observe(is_right != Some(false));
        self.evidence = self.detector.evidence();
        self.labelled += usize::from(is_right.is_some());
        self.wrong += usize::from(is_right == Some(false));
        if self.detector.has_alarm() && self.alarm_at.is_none() {
            let now = Timestamp::from(line.parse()?.now()).to_string();
            self.alarm_at = Some(Alarm { entry: line.number(), now });
        }
        self.plot((line.number(), self.evidence));
        self.answers += 1;
        Ok(())
    }

    fn plot(&mut self, point: (u64, f64)) {
        let greater = |a: (u64, f64), b| max_by(a, b, |a, b| a.1.total_cmp(&b.1));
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
}
