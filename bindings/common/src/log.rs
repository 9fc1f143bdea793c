//! A log's reviews, draws and labels. Every call blocks, so the packages make it on another thread.

use std::num::NonZeroUsize;
use std::path::Path;

use curbi_decisions::SimpleAction;
use curbi_decisions::log::{DrawOptions, Label, Reviewer};
use time::OffsetDateTime;

use crate::{Kind, Report, Result};

#[derive(Clone)]
pub struct Log(pub(crate) curbi_decisions::log::Log);

/// Who reviews a hold, and what they add.
pub struct Review {
    pub by: String,
    pub note: Option<String>,
    /// Each question with its right answer.
    pub labels: Vec<(String, String)>,
}

impl Log {
    /// `location` is a path or a URL. Only a gate starts a log: for a reviewer, a new one is a slip.
    pub fn open(location: &Path, may_start: bool) -> Result<Self> {
        use curbi_decisions::log::Log;
        Ok(Self(if may_start { Log::open(location)? } else { Log::open_existing(location)? }))
    }

    /// The JSON list of the holds that await a person, oldest first.
    pub fn pending(&self, limit: Option<usize>) -> Result<String> {
        let holds = self.0.pending().take(limit.unwrap_or(usize::MAX));
        let holds = holds.map(|hold| Ok(hold?.to_summary_json())).collect::<Result<Vec<_>>>()?;
        Ok(format!("[{}]", holds.join(",")))
    }

    pub fn approve(&self, entry: u64, action: SimpleAction, review: Review) -> Result<Report> {
        Ok(self.0.approve(entry, action, &review.into())?.ruling().into())
    }

    pub fn reject(&self, entry: u64, review: Review) -> Result<()> {
        self.0.reject(entry, &review.into())?;
        Ok(())
    }

    /// The JSON list of the rows of the draw's sheet.
    pub fn draw(
        &self,
        question: &str,
        size: usize,
        since: Option<OffsetDateTime>,
    ) -> Result<String> {
        let size =
            NonZeroUsize::new(size).ok_or_else(|| Kind::Input.error("size must not be 0"))?;
        let mut options = DrawOptions::new(question, size);
        options.since = since;
        Ok(self.0.draw(&options)?.1.to_json())
    }

    pub fn label(&self, labels: &[Label]) -> Result<()> {
        self.0.label(labels, &[])?;
        Ok(())
    }
}

impl From<Review> for Reviewer {
    fn from(Review { by, note, labels }: Review) -> Self {
        let reviewer = note.into_iter().fold(Self::new(by), Self::with_note);
        labels.into_iter().fold(reviewer, |it, (question, label)| it.with_label(question, label))
    }
}
