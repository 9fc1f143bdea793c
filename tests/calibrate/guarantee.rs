//! The guarantee, by simulation: the true accuracy at the threshold is known from the population.

use curbi_decisions::calibrate::{Row, Sample};
use curbi_decisions::compile_decision_policy;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use crate::support::{policy, target};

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

/// Whether a case gets a label, given its probability and whether its answer is right.
type Labeller = fn(f64, bool, &mut StdRng) -> bool;

/// In how many runs each thing happened.
#[derive(Debug, Default)]
struct Runs {
    certified: usize,
    missed: usize,
    /// The threshold that looks good on the labelled cases missed.
    naive_missed: usize,
    /// The threshold certified on the labelled cases alone missed.
    missed_without_the_unlabelled: usize,
}

fn simulate(truth: Truth, labels: Labeller) -> Runs {
    let policy = policy(&json!({"operations": {"true": "pay", "false": "decline"}}));
    let policy = compile_decision_policy(policy).unwrap();
    let (mut rng, mut runs) = (StdRng::seed_from_u64(2027), Runs::default());
    let act_at =
        |rows| Sample::read_for(rows, &policy, "q").unwrap().calibrate(target(ACCURACY)).act_at();
    for _ in 0..RUNS {
        let (mut labelled, mut others, mut drawn) = (Vec::new(), Vec::new(), Vec::new());
        for _ in 0..LABELS {
            let (option, p): (bool, _) =
                (rng.random(), f64::from(rng.random_range(51..=100)) / 100.0);
            let is_right = rng.random_bool(truth(option, p));
            let row = Row::new([(option.to_string(), p), ((!option).to_string(), 1.0 - p)]);
            if labels(p, is_right, &mut rng) {
                labelled.push(row.label((option == is_right).to_string()));
                drawn.push((option, p, is_right));
            } else {
                others.push(row);
            }
        }
        let missed = |found: Option<f64>| usize::from(found.is_some_and(|at| misses(truth, at)));
        if !others.is_empty() {
            runs.missed_without_the_unlabelled += missed(act_at(labelled.clone()));
        }
        let found = act_at([labelled, others].concat());
        runs.certified += usize::from(found.is_some());
        runs.missed += missed(found);
        runs.naive_missed += missed(naive(&drawn));
    }
    runs
}

const GOOD: Truth = |_, p| if p > 0.75 { 0.99 } else { 0.5 };

#[test]
fn with_a_good_model_it_finds_a_threshold_that_seldom_misses() {
    let runs = simulate(GOOD, |_, _, _| true);
    assert!(runs.certified > RUNS * 9 / 10, "{runs:?}");
    assert!(runs.missed <= RUNS / 20 && runs.naive_missed > RUNS / 20, "{runs:?}");
}

#[test]
fn an_operation_just_under_the_target_is_seldom_certified() {
    let runs = simulate(|option, _| if option { ACCURACY - 0.001 } else { 1.0 }, |_, _, _| true);
    assert_eq!(runs.certified, runs.missed);
    assert!(runs.missed <= RUNS / 20 && runs.naive_missed > RUNS / 2, "{runs:?}");
}

#[test]
fn it_holds_when_labels_go_missing_by_confidence_or_by_their_own_value() {
    let by_confidence: Labeller = |p, _, rng| p > 0.75 || rng.random_bool(0.05);
    let by_value: Labeller = |_, is_right, rng| is_right || rng.random_bool(0.05);
    for labeller in [by_confidence, by_value] {
        let runs = simulate(GOOD, labeller);
        assert!(runs.certified > RUNS * 9 / 10 && runs.missed <= RUNS / 20, "{runs:?}");
        assert!(runs.missed_without_the_unlabelled > RUNS * 9 / 10, "{runs:?}");
    }
}
