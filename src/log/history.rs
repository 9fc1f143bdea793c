//! A whole log for those who measure it: its draws, labels and withdrawals, and then its verdicts.
//!
//! Labels come after their verdicts, so it reads twice, and keeps nothing of a verdict in between.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::chain::{Kind, ends_at};
use super::location::Location;
use super::{
    Draw, Event, FaultKind, Head, Label, LogError, Reader, VerdictLine, Verified, Withdrawal,
};

/// What a log says about its verdicts, with those of its archives that are at hand.
#[derive(Debug, Clone)]
pub struct History {
    location: Location,
    archives: Vec<PathBuf>,
    span: Verified,
    draws: Vec<Draw>,
    withdrawals: Vec<Withdrawal>,
    /// Both by question, then by entry.
    drawn: BTreeMap<String, BTreeSet<u64>>,
    labels: BTreeMap<String, BTreeMap<u64, String>>,
}

impl History {
    /// Reads the log at a path or a URL, and checks its chain. Writers go on meanwhile.
    ///
    /// Archives are found where [`rotate`](super::rotate) put them, and `archives` names those that
    /// have been moved. Now and then, `progress` is told how many bytes have been read.
    ///
    /// # Errors
    ///
    /// If the log is not intact, or cannot be read, or one of `archives` is not its own.
    pub fn read(
        log: impl AsRef<Path>,
        archives: &[PathBuf],
        progress: impl FnMut(u64) + Send,
    ) -> Result<Self, LogError> {
        Self::at(Location::parse(log.as_ref())?, archives, progress)
    }

    pub(super) fn at(
        location: Location,
        archives: &[PathBuf],
        progress: impl FnMut(u64) + Send,
    ) -> Result<Self, LogError> {
        let mut reader = Reader::new(location.sources(archives)?).with_progress(progress);
        let mut history = Self {
            location,
            archives: archives.into(),
            span: reader.span(),
            draws: Vec::new(),
            withdrawals: Vec::new(),
            drawn: BTreeMap::new(),
            labels: BTreeMap::new(),
        };
        while let Some(event) = reader.next_event(|kind, _| kind != Kind::Verdict).transpose()? {
            match event {
                Event::Draw(draw) => {
                    history.drawn.entry(draw.question.clone()).or_default().extend(&draw.entries);
                    history.draws.push(draw);
                }
                Event::Labels(labels) => history.add_labels(labels.labels),
                Event::Review(review) => history.add_labels(review.labels().into()),
                Event::Withdrawal(withdrawal) => history.withdrawals.push(withdrawal),
                Event::Verdict(_) | Event::Forgetting(_) => {}
            }
        }
        Ok(Self { span: reader.span(), ..history })
    }

    fn add_labels(&mut self, labels: Vec<Label>) {
        for Label { entry, question, label } in labels {
            self.labels.entry(question).or_default().insert(entry, label);
        }
    }

    /// Where the part that was read ends.
    pub fn head(&self) -> Head {
        self.span.head()
    }

    /// Where the latest archive that is not at hand ends, if there is one.
    pub fn starts_after(&self) -> Option<Head> {
        self.span.starts_after()
    }

    /// Every draw, oldest first.
    pub fn draws(&self) -> &[Draw] {
        &self.draws
    }

    /// Every withdrawal, oldest first.
    pub fn withdrawals(&self) -> &[Withdrawal] {
        &self.withdrawals
    }

    /// Whether this verdict was drawn for `question`.
    pub fn is_drawn(&self, entry: u64, question: &str) -> bool {
        self.drawn.get(question).is_some_and(|drawn| drawn.contains(&entry))
    }

    /// The latest label for this verdict's `question`, from a sheet or a review.
    pub fn label(&self, entry: u64, question: &str) -> Option<&str> {
        self.labels.get(question)?.get(&entry).map(String::as_str)
    }

    /// Reads the verdicts, up to [`head`](Self::head). Their hashes are not checked a second time.
    pub(crate) fn for_each_verdict(
        &self,
        mut visit: impl FnMut(&VerdictLine<'_>) -> Result<(), LogError>,
    ) -> Result<(), LogError> {
        let mut reader = Reader::new(self.location.sources(&self.archives)?);
        let mut is_at_end = self.head() == Head::origin();
        while !is_at_end {
            if !reader.next_line()? {
                return Err(FaultKind::Rewritten { signed: self.head().entries }.into());
            }
            if matches!(Kind::of(reader.line()), Some((_, Kind::Verdict))) {
                visit(&VerdictLine::new(&reader)?)?;
            }
            is_at_end = ends_at(reader.line(), self.head());
        }
        Ok(())
    }
}
