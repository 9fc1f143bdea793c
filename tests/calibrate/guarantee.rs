//! The guarantee, by simulation: the true accuracy at the threshold is known from the population.

use std::fmt::Write;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use crate::support::{policy, read, target};

const RUNS: usize = 200;
const LABELS: usize = 400;
const ACCURACY: f64 = 0.85;

/// How often an answer is right, given the option that it selects and its probability.
type Truth = fn(bool, f64) -> f64;

/// Probabilities are spread evenly over these, whichever option is selected.
fn probabilities() -> impl Iterator<Item = f64> {
    (51..=100).map(|hundredths| f64::from(hundredths) / 100.0)
}

fn misses(truth: Truth, threshold: f64) -> bool {
    [true, false].into_iter().any(|option| {
        let acting = || probabilities().filter(|&p| p >= threshold);
        acting().map(|p| truth(option, p)).sum::<f64>() / (acting().count() as f64) < ACCURACY
    })
}

/// The lowest threshold at which the labels look good enough for both options.
fn naive(drawn: &[(bool, f64, bool)]) -> Option<f64> {
    probabilities().find(|&threshold| {
        [true, false].into_iter().all(|option| {
            let acting = || drawn.iter().filter(|row| row.0 == option && row.1 >= threshold);
            let right = acting().filter(|row| row.2).count();
            right > 0 && right as f64 >= ACCURACY * acting().count() as f64
        })
    })
}

/// In how many runs a threshold is certified, in how many it misses, and how often the naive does.
fn simulate(truth: Truth) -> (usize, usize, usize) {
    let policy = policy(&json!({"operations": {"true": "pay", "false": "decline"}}));
    let mut rng = StdRng::seed_from_u64(2027);
    let (mut certified, mut missed, mut naive_missed) = (0, 0, 0);
    for _ in 0..RUNS {
        let mut csv = "p_true,p_false,expected\n".to_owned();
        let draw = |_| {
            let (option, p) = (rng.random(), f64::from(rng.random_range(51..=100)) / 100.0);
            let is_right = rng.random_bool(truth(option, p));
            let yes = if option { p } else { 1.0 - p };
            writeln!(csv, "{yes:.2},{:.2},{}", 1.0 - yes, option == is_right).unwrap();
            (option, p, is_right)
        };
        let drawn: Vec<_> = (0..LABELS).map(draw).collect();
        let found =
            read("run.csv", csv, Some(&policy)).unwrap().calibrate(target(ACCURACY)).act_at();
        certified += usize::from(found.is_some());
        missed += usize::from(found.is_some_and(|at| misses(truth, at)));
        naive_missed += usize::from(naive(&drawn).is_some_and(|at| misses(truth, at)));
    }
    (certified, missed, naive_missed)
}

#[test]
fn with_a_good_model_it_finds_a_threshold_that_seldom_misses() {
    let (certified, missed, naive_missed) = simulate(|_, p| if p > 0.75 { 0.99 } else { 0.5 });
    assert!(certified > RUNS * 9 / 10, "{certified}");
    assert!(missed <= RUNS / 20 && naive_missed > RUNS / 20, "{missed} {naive_missed}");
}

#[test]
fn an_operation_just_under_the_target_is_seldom_certified() {
    let (certified, missed, naive_missed) =
        simulate(|option, _| if option { ACCURACY - 0.001 } else { 1.0 });
    assert_eq!(certified, missed);
    assert!(missed <= RUNS / 20 && naive_missed > RUNS / 2, "{missed} {naive_missed}");
}
