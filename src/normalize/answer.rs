//! What reading an answer involves in either shape.

use super::error::Problem;
use crate::json::{Object, Show, Value};
use crate::record::{ConfidenceSource, Draft, QuestionType, Stated};
use crate::word::words;

words! {
    /// The members that an answer may have.
    pub(super) enum Member {
        Type = "type",
        Name = "name",
        Noul = "noul",
        Probability = "probability",
        Choice = "choice",
        Score = "score",
        ExpectedLevel = "expected_level",
        Confidence = "confidence",
        Probabilities = "probabilities",
        Legend = "legend",
    }
}

/// An answer's members, found in one pass.
#[derive(Default)]
pub(super) struct Answer<'d>([Option<Value<'d>>; Member::Legend as usize + 1]);

impl<'d> Answer<'d> {
    /// Filled in place, as it is too large to move cheaply.
    #[inline(always)]
    pub(super) fn fill(&mut self, answer: Object<'d>) {
        for (key, value) in answer.iter_utf8() {
            if let Some(slot) =
                Member::named(key).and_then(|member| self.0.get_mut(member as usize))
            {
                *slot = Some(value);
            }
        }
    }

    #[inline(always)]
    pub(super) fn get(&self, member: Member) -> Option<Value<'d>> {
        *self.0.get(member as usize)?
    }

    /// The first of `required` that it lacks. A member that is null is there.
    #[inline]
    pub(super) fn lacks(&self, required: &[Member]) -> Option<Member> {
        required.iter().copied().find(|&member| self.get(member).is_none())
    }

    #[inline]
    pub(super) fn is_refusal(&self) -> bool {
        self.get(Member::Type).and_then(Value::as_utf8) == Some(b"refusal")
    }

    /// Checks the answer's type against the question's, and takes its confidence if it has one.
    #[inline]
    pub(super) fn read_type_and_confidence(
        &self,
        asked: &[u8],
        draft: &mut Draft<'d>,
    ) -> Result<(), Problem> {
        let answered = self.get(Member::Type);
        if answered.and_then(Value::as_utf8) != Some(asked) {
            return Err(Problem::AnsweredAs(Show(answered).to_string()));
        }
        if let Some(confidence) = self.get(Member::Confidence) {
            draft.details.confidence =
                Some(confidence.as_probability().ok_or(Problem::Confidence)?);
        }
        Ok(())
    }
}

/// The question's type, and its word for it. A yes-or-no question has the shape's own `word`, and
/// the type `yes_or_no`.
#[inline]
pub(super) fn question_type<'d>(
    declared: Option<Value<'d>>,
    (word, yes_or_no): (&str, QuestionType),
) -> Result<(QuestionType, &'d [u8]), Problem> {
    match declared.and_then(Value::as_utf8) {
        Some(asked @ b"choice") => Ok((QuestionType::Choice, asked)),
        Some(asked @ b"score") => Ok((QuestionType::Score, asked)),
        Some(asked) if asked == word.as_bytes() => Ok((yes_or_no, asked)),
        _ => Err(Problem::Type(Show(declared).to_string())),
    }
}

pub(super) const YES_OR_NO: [&str; 2] = ["true", "false"];

/// Completes a yes-or-no record from the probability of yes, and says whose confidence it has.
#[inline]
pub(super) fn answer_yes_or_no(draft: &mut Draft<'_>, yes: f64) -> ConfidenceSource {
    let [if_yes, if_no] = YES_OR_NO;
    draft.set_probabilities([(if_yes, Stated::Number(yes)), (if_no, Stated::Number(1.0 - yes))]);
    draft.selected = Some(if yes >= 0.5 { if_yes } else { if_no });
    if draft.details.confidence.is_some() {
        return ConfidenceSource::Vendor;
    }
    draft.details.confidence = Some((2.0 * yes - 1.0).abs());
    ConfidenceSource::Derived
}
