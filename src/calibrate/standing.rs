//! One decision as a policy's file has it now. Its certificate may be void: calibrating mends that.

use std::sync::Arc;

use time::OffsetDateTime;

use super::{Error, Sample};
use crate::ask::{Question, VARIES};
use crate::data;
use crate::gate::certificate::{Certificate, Covers, abbreviated};
use crate::policy::{self, Decision, Policy};
use crate::policy_file::PolicyFile;

pub(crate) struct Standing {
    pub(super) policy: Policy,
    pub(crate) decision: Arc<Decision>,
    /// `None` if it varies, or has no entry.
    pub(crate) question: Option<Question>,
    pub(super) has_question: bool,
    pub(super) covers: Covers,
    pub(super) certificate: Option<Certificate>,
    /// The digest of the file that the calibration was made from, and its date.
    pub(super) measured: Option<(String, String)>,
}

impl Standing {
    pub(crate) fn read(file: &PolicyFile, id: &str) -> Result<Self, Error> {
        // Lint names the file and the place of what does not compile.
        file.lint(OffsetDateTime::UNIX_EPOCH)?;
        let json = file.to_json()?;
        let document = policy::parse(&json)?;
        let root = document.root();
        let policy = Policy::compile(root)?;
        let decision = policy.decision(id)?.clone();

        let entry = root.get("questions").and_then(|questions| questions.get(id));
        let question = entry.filter(|entry| entry.as_str() != Some(VARIES)).map(Question::read);
        let question =
            question.transpose().map_err(|cause| Error::Wording { question: id.into(), cause })?;
        let calibration = root.get("decisions").and_then(|all| all.get(id)?.get("calibration"));
        let text = |name| Some(calibration?.get(name)?.as_str()?.to_owned());
        Ok(Self {
            covers: Covers::new(&decision, question.as_ref().map(Question::digest)),
            certificate: calibration.and_then(|given| Certificate::read(given).ok()?),
            measured: text("digest").zip(text("measured_at")),
            has_question: entry.is_some(),
            policy,
            decision,
            question,
        })
    }

    /// Refuses answers that are known to be to another wording of the question.
    pub(super) fn check_wording(&self, sample: &Sample) -> Result<(), Error> {
        let id = &self.decision.id;
        let mend = "ask the model again, as curbi eval test --policy does";
        let fault = match (sample.origin.wording, &self.question) {
            (Some(sent), Some(question)) if sent != question.digest() => {
                format!("was made with another wording than questions.{id}; {mend}")
            }
            (None, _) if self.has_question && self.certified_another_wording(sample) => {
                format!("is the data that certified another wording of {id}; {mend}")
            }
            _ => return Ok(()),
        };
        Err(data::Error::invalid(&sample.origin.path, fault).into())
    }

    fn certified_another_wording(&self, sample: &Sample) -> bool {
        let data = abbreviated(sample.fingerprint);
        self.wordings()
            .any(|(earlier, wording)| *earlier == data && *wording != self.covers.question)
    }

    /// Each set of data that the certificate knows, with the wording that it answered.
    pub(super) fn wordings(&self) -> impl Iterator<Item = (&String, &String)> {
        self.certificate.iter().flat_map(|Certificate { covers, models, earlier_data, .. }| {
            models
                .iter()
                .map(move |measured| (&measured.data, &covers.question))
                .chain(earlier_data)
        })
    }
}
