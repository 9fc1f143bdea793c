//! Judges the answers of several models together.

use foldhash::HashSet;
use smallvec::SmallVec;

use super::cause::{Cause, Flaw};
use super::one_record::{self, exceeds};
use crate::policy::{Consensus, Decision};
use crate::record::Record;

pub(super) struct Vote<'a> {
    pub(super) selected: Option<&'a str>,
    /// The model to ask next, if the vote is still open.
    pub(super) missing: Option<&'a str>,
}

pub(super) fn judge<'a>(
    decision: &Decision,
    rule: &'a Consensus,
    answers: &[&'a Record],
    causes: &mut Vec<Cause>,
) -> Vote<'a> {
    for record in answers {
        one_record::judge(decision, record, causes);
        if !rule.listed.contains(record.model()) {
            causes.push(Flaw::OutsideConsensus.of(record));
        }
    }
    if let Some((_, model)) = repeated(answers.iter().map(|r| (r.provider(), r.model()))) {
        causes.push(Cause::AskedTwice(model.into()));
    }

    let tally = Tally::of(answers);
    let (selected, votes) = (tally.leader, tally.votes);
    if votes < rule.needed {
        let answered: HashSet<_> = answers.iter().map(|record| record.model()).collect();
        if let Some(missing) = rule.models.iter().find(|model| !answered.contains(model.as_str())) {
            causes.push(Cause::Incomplete { votes, missing: missing.clone() });
            return Vote { selected, missing: Some(missing) };
        }
        causes.push(Cause::TooFewVotes(votes));
    } else if rule.unanimous && tally.runner_up_votes > 0 {
        causes.push(Cause::Dissent);
    }
    if let Some(span) = selected.and_then(|selected| span(answers, selected))
        && exceeds(span, rule.max_divergence)
    {
        causes.push(Cause::Divergence(span));
    }
    Vote { selected, missing: None }
}

/// An option's votes are the distinct models that selected it.
pub(super) struct Tally<'r> {
    /// The option with most votes, or of several the first to get one.
    leader: Option<&'r str>,
    pub(super) votes: usize,
    pub(super) runner_up_votes: usize,
}

impl<'r> Tally<'r> {
    pub(super) fn of(answers: &[&'r Record]) -> Self {
        let ballot = |(order, record): (usize, &&'r Record)| {
            Some((record.selected()?, record.model(), order))
        };
        let mut ballots: SmallVec<[_; 4]> = answers.iter().enumerate().filter_map(ballot).collect();
        ballots.sort_unstable();
        ballots.dedup_by_key(|&mut (option, model, _)| (option, model));

        let mut ranking: SmallVec<[_; 4]> = ballots.chunk_by(|a, b| a.0 == b.0).collect();
        ranking.sort_by_cached_key(|votes| {
            (std::cmp::Reverse(votes.len()), votes.iter().map(|&(.., order)| order).min())
        });
        let votes = |place: usize| ranking.get(place).map_or(0, |votes| votes.len());
        let leader = ranking.first().and_then(|votes| votes.first()).map(|&(option, ..)| option);
        Self { leader, votes: votes(0), runner_up_votes: votes(1) }
    }
}

/// How far apart the probabilities of those who selected `option` lie, if each has one.
fn span(answers: &[&Record], option: &str) -> Option<f64> {
    let mut voters = answers.iter().filter(|record| record.selected() == Some(option));
    let (least, most) = voters
        .try_fold((f64::INFINITY, f64::NEG_INFINITY), |(least, most), voter| {
            voter.probability(option).map(|p| (least.min(p), most.max(p)))
        })?;
    Some(most - least)
}

/// Something that occurs twice.
pub(super) fn repeated<T: Ord + Clone>(items: impl Iterator<Item = T>) -> Option<T> {
    let mut items: SmallVec<[T; 4]> = items.collect();
    items.sort_unstable();
    items.array_windows().find(|[a, b]| a == b).map(|[a, _]| a.clone())
}
