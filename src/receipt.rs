//! The receipt: which decision, over which records, gave which result.

use smallvec::SmallVec;
use smol_str::SmolStr;

use crate::json::{
    Digest, Each, Form, FromJson, IfSome, Json, Literal, Opening, ReadError, Stored, Value, Writer,
    members, serde_through_json,
};
use crate::policy::{Decision, DecisionError, Policy};
use crate::record::Record;
use crate::route::{Conclusion, Outcome, Reason, Routing, answers_to};

/// Writes the receipt for a result.
///
/// `previous` is any text that links it to an earlier receipt, usually that one's digest.
///
/// # Errors
///
/// If the policy has no decision for `question`, or routing `records` under it does not give
/// `result`: a receipt cannot be made to say what did not happen.
///
/// # Examples
///
/// ```
/// use curbi_decisions::*;
///
/// let policy = compile_decision_policy(r#"{"decisions": {"spam": {"allowed": ["true"], "act_at": 0.9}}}"#)?;
/// let result = route(&policy, "spam", &[], None)?;
/// let receipt = decision_receipt(&policy, "spam", &[], &result, None)?;
/// assert_eq!(receipt.reasons(), [Reason::NoRecord]);
///
/// assert_eq!(Receipt::from_json(receipt.to_json())?, receipt);
/// assert!(Receipt::from_json(receipt.to_json().replace("hand_off", "act")).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn decision_receipt(
    policy: &Policy,
    question: &str,
    records: &[Record],
    result: &Routing,
    previous: Option<&str>,
) -> Result<Receipt, DecisionError> {
    let decision = policy.decision(question)?;
    let answers = answers_to(decision, records);
    result.check_answers(decision, &answers)?;
    Ok(Receipt::new(decision, &answers, result, previous))
}

/// Evidence of one routing, the same byte for byte as the JavaScript adapter's.
///
/// It binds a result to the decision and the records by their digests. It does not prove that the
/// vendor computed those probabilities, that they are calibrated, or that the decision is correct.
/// It is not signed, and names no order, operation or time: the receipt log adds those.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub struct Receipt {
    claim: Claim,
    digest: Digest,
}

/// All that a receipt's digest covers.
#[derive(Debug, Clone, PartialEq, Eq)]
struct Claim {
    question_id: SmolStr,
    policy_digest: Digest,
    record_digests: SmallVec<[Digest; 1]>,
    conclusion: Conclusion,
    previous: Option<Box<str>>,
}

impl Receipt {
    /// `result` is what routing `answers` under `decision` gave.
    #[inline]
    pub(crate) fn new(
        decision: &Decision,
        answers: &[&Record],
        result: &Routing,
        previous: Option<&str>,
    ) -> Self {
        let mut claim = Claim {
            question_id: decision.id.clone(),
            policy_digest: decision.digest(),
            record_digests: SmallVec::new(),
            conclusion: result.conclusion.clone(),
            previous: previous.map(Box::from),
        };
        claim.conclusion.next_model.take_if(|model| model.is_empty());
        for record in answers {
            claim.record_digests.push(record.digest());
        }
        if claim.conclusion.outcome != Outcome::Act {
            return Self::of(claim);
        }
        let opening = decision.receipt_opening.get_or_init(|| Claim::opening(decision));
        Self { digest: claim.canonical_digest_after(opening), claim }
    }

    #[inline]
    fn of(claim: Claim) -> Self {
        Self { digest: claim.canonical_digest(), claim }
    }

    /// The question that was decided.
    pub fn question_id(&self) -> &str {
        &self.claim.question_id
    }

    /// The digest of the one compiled decision that applied.
    pub fn policy_digest(&self) -> Digest {
        self.claim.policy_digest
    }

    /// The digests of the question's records, in the order in which they were passed.
    pub fn record_digests(&self) -> &[Digest] {
        &self.claim.record_digests
    }

    /// See [`Routing::outcome`].
    pub fn outcome(&self) -> Outcome {
        self.claim.conclusion.outcome
    }

    /// See [`Routing::selected`].
    pub fn selected(&self) -> Option<&str> {
        self.claim.conclusion.selected.as_deref()
    }

    /// See [`Routing::reasons`].
    pub fn reasons(&self) -> &[Reason] {
        &self.claim.conclusion.reasons
    }

    /// See [`Routing::next_model`].
    pub fn next_model(&self) -> Option<&str> {
        self.claim.conclusion.next_model.as_deref()
    }

    /// The caller's link to an earlier receipt.
    pub fn previous(&self) -> Option<&str> {
        self.claim.previous.as_deref()
    }

    /// The digest of all the other members.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// The receipt as the JavaScript adapter writes it, byte for byte.
    pub fn to_json(&self) -> String {
        self.to_text()
    }

    /// Reads a receipt back, ours or the adapter's, and checks it against its digest.
    ///
    /// # Errors
    ///
    /// If a member is missing, unknown or changed.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self, ReadError> {
        Self::from_text(json.as_ref())
    }
}

impl Claim {
    /// What the receipts of a decision that acts have in common, which is all that comes before
    /// their records.
    #[cold]
    fn opening(decision: &Decision) -> Opening {
        let [one, other] = [0, 1].map(|records| {
            let claim = Self {
                question_id: decision.id.clone(),
                policy_digest: decision.digest(),
                record_digests: SmallVec::from_elem(decision.digest(), records),
                conclusion: Conclusion {
                    outcome: Outcome::Act,
                    selected: None,
                    reasons: SmallVec::new(),
                    next_model: None,
                },
                previous: None,
            };
            claim.to_form(Form::Canonical)
        });
        Opening::shared_by(one, &other)
    }

    fn write_with(&self, digest: Option<&Digest>, out: &mut Writer) {
        members!(out, {
            "object": Literal("curbi.decision-receipt.v1"),
            "v": 1.0,
            "question_id": self.question_id,
            "checker": Literal("curbi-check/decisions 0.1.0"),
            "policy_digest": self.policy_digest,
            "record_digests": Each(&self.record_digests),
            "outcome": self.conclusion.outcome,
            "selected": self.conclusion.selected,
            "reasons": Each(&self.conclusion.reasons),
            "next_model": IfSome(self.conclusion.next_model.as_ref()),
            "prev_receipt_digest": self.previous.as_deref(),
            "signed": false,
            "provider_signed": false,
            "does_not_prove": Literal("that the vendor computed these probabilities, that they are \
                calibrated, or that the decision is correct"),
            "receipt_digest": IfSome(digest),
        });
    }
}

impl Json for Claim {
    fn write(&self, out: &mut Writer) {
        self.write_with(None, out);
    }
}

impl Json for Receipt {
    fn write(&self, out: &mut Writer) {
        self.claim.write_with(Some(&self.digest), out);
    }
}

impl FromJson for Receipt {
    fn from_members(stored: Stored<'_>) -> Result<Self, ReadError> {
        Ok(Self::of(Claim {
            question_id: stored.required("question_id", Value::parsed)?,
            policy_digest: stored.required("policy_digest", Value::parsed)?,
            record_digests: stored.required("record_digests", Value::each_parsed::<Digest, _>)?,
            conclusion: Conclusion::from_members(stored)?,
            previous: stored.nullable("prev_receipt_digest", Value::as_str)?.map(Box::from),
        }))
    }
}

serde_through_json!(Receipt, Receipt::from_json);
