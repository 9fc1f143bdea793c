//! The test: a mixture of likelihood ratios over the point at which things changed, like the
//! e-detectors of Shin, Ramdas and Rinaldo (2022).
//!
//! The weights of those points sum to 1. So while the promise holds, the evidence plus the weight
//! still to come is a supermartingale that starts at 1, and by Ville's inequality it ever reaches
//! 1 / risk with a chance of at most that risk.

use crate::calibrate::Target;

/// The changes that are looked for: the odds of a mistake become this many times those promised.
const WORSENINGS: [f64; 3] = [2.0, 4.0, 8.0];
/// Half of the weight is on a change within this many answers.
const EARLY: f64 = 100.0;
/// Far past any alarm, the evidence stops growing, so that it stays a number.
const MOST_EVIDENCE: f64 = 1e100;

/// Raises an alarm once answers, taken in order, are wrong more often than a target allows.
///
/// ```
/// use curbi_decisions::calibrate::Target;
/// use curbi_decisions::monitor::Detector;
///
/// // 95% right was promised, and a false alarm may have a chance of 2.5%.
/// let mut detector = Detector::new(Target::new(0.95, 0.975)?);
/// (1..=1000).for_each(|answer| detector.observe(answer % 25 != 0));
/// assert!(!detector.has_alarm());
/// (1..=100).for_each(|answer| detector.observe(answer % 4 != 0));
/// assert!(detector.has_alarm());
/// # Ok::<(), curbi_decisions::calibrate::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Detector {
    alternatives: [Alternative; 3],
    answers: f64,
    limit: f64,
    has_alarm: bool,
}

#[derive(Debug, Clone, Copy)]
struct Alternative {
    /// How much more likely a right answer is under it than under the promise, and a wrong one.
    if_right: f64,
    if_wrong: f64,
    evidence: f64,
}

impl Detector {
    /// While at least the target's accuracy holds, it stays silent with the target's confidence.
    pub fn new(target: Target) -> Self {
        let alternative = |worsening: f64| {
            let if_right = 1.0 / (target.accuracy() + worsening * (1.0 - target.accuracy()));
            Alternative { if_right, if_wrong: worsening * if_right, evidence: 0.0 }
        };
        let limit = 1.0 / (1.0 - target.confidence());
        Self { alternatives: WORSENINGS.map(alternative), answers: 0.0, limit, has_alarm: false }
    }

    /// Takes the next answer.
    pub fn observe(&mut self, is_right: bool) {
        let weight = EARLY / ((self.answers + EARLY) * (self.answers + EARLY + 1.0));
        self.answers += 1.0;
        for Alternative { if_right, if_wrong, evidence } in &mut self.alternatives {
            let ratio = if is_right { *if_right } else { *if_wrong };
            *evidence = ((*evidence + weight) * ratio).min(MOST_EVIDENCE);
        }
        self.has_alarm |= self.evidence() >= self.limit;
    }

    /// Whether the evidence has ever reached the [`limit`](Self::limit).
    pub fn has_alarm(&self) -> bool {
        self.has_alarm
    }

    /// How many times more likely the answers so far are if things got worse than if they did not.
    pub fn evidence(&self) -> f64 {
        self.alternatives.iter().map(|it| it.evidence).sum::<f64>() / WORSENINGS.len() as f64
    }

    /// The evidence at which it raises the alarm.
    pub fn limit(&self) -> f64 {
        self.limit
    }
}
