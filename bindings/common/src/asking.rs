//! `decide`, turned inside out, so that the host's language makes each call in its own way.

use curbi_decisions::{ActionError, Consultation, Question, Request, SimpleAction, Step, Verdict};
use serde_json::value::RawValue;
use time::OffsetDateTime;

use crate::gate::{or_clock, submit};
use crate::{Judged, Kind, Log, Result};

/// Take each [`request`](Self::request) and [`add`](Self::add) what came of it, until there is none.
/// Then [`finish`](Self::finish).
pub struct Asking {
    stage: Option<Stage>,
    /// Without it the clock is read at each step, so that a slow call ages the earlier answers.
    now: Option<OffsetDateTime>,
    log: Option<Log>,
}

enum Stage {
    Ask(Consultation<SimpleAction>, Request),
    Done(Verdict<SimpleAction>),
}

impl Asking {
    pub(crate) fn new(
        mut consultation: Consultation<SimpleAction>,
        questions: &[(String, String)],
        now: Option<OffsetDateTime>,
        log: Option<Log>,
    ) -> Result<Self> {
        for (id, wording) in questions {
            let question = Question::from_json(wording).map_err(|error| ActionError::Question {
                question: id.clone(),
                cause: error.to_string(),
            })?;
            consultation = consultation.with_question(id, question)?;
        }
        Ok(Self { stage: step(consultation, or_clock(now))?, now, log })
    }

    pub fn request(&self) -> Option<Request> {
        match &self.stage {
            Some(Stage::Ask(_, request)) => Some(request.clone()),
            _ => None,
        }
    }

    /// Takes the response's body, or the error that came instead.
    pub fn add(&mut self, response: std::result::Result<&[u8], &str>) -> Result<()> {
        let Some(Stage::Ask(mut consultation, request)) = self.stage.take() else {
            return Err(Kind::Input.error("nothing was asked"));
        };
        let now = or_clock(self.now);
        consultation.add_response(&request, response, now);
        self.stage = step(consultation, now)?;
        Ok(())
    }

    pub fn finish(&mut self) -> Result<Judged> {
        match self.stage.take() {
            Some(Stage::Done(verdict)) => Ok(submit(self.log.as_ref(), verdict)),
            _ => Err(Kind::Input.error("there is no verdict yet")),
        }
    }
}

fn step(consultation: Consultation<SimpleAction>, now: OffsetDateTime) -> Result<Option<Stage>> {
    Ok(match consultation.step_one(now)? {
        Step::Ask(rest, mut requests) => requests.pop().map(|request| Stage::Ask(rest, request)),
        Step::Done(verdict) => Some(Stage::Done(verdict)),
    })
}

/// [`Request::answer`], with the probabilities as JSON text.
pub fn answer(request: &Request, model: &str, probabilities: String) -> Result<String> {
    let given = RawValue::from_string(probabilities).map_err(|error| Kind::Input.error(error))?;
    request.answer(model, &given).map_err(|error| Kind::Input.error(error))
}
