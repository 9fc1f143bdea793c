//! A whole log for those who measure it: its draws, labels and withdrawals, and then its verdicts.
//!
//! Labels come after their verdicts, so it reads twice, and keeps nothing of a verdict in between.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::archive::Forgetting;
use super::chain::{Kind, ends_at, entries_of};
use super::location::Location;
use super::withdrawal::Withdrawal;
use super::{Draw, Entry, FaultKind, Head, Label, LogError, Reader, Review, Verified};
use crate::json::ReadError;

/// What a log says about its verdicts, with those of its archives that are at hand.
#[derive(Debug, Clone)]
pub struct History {
    location: Location,
    archives: Vec<PathBuf>,
    span: Verified,
    draws: Vec<Draw>,
    withdrawals: Vec<Withdrawal>,
    /// How many of those, from the first on, the ledger may have forgotten.
    forgotten: usize,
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
        let reader = Reader::new(location.sources(archives)?).with_progress(progress);
        let mut history = Self {
            location,
            archives: archives.into(),
            span: reader.span(),
            draws: Vec::new(),
            withdrawals: Vec::new(),
            forgotten: 0,
            drawn: BTreeMap::new(),
            labels: BTreeMap::new(),
        };
        let span = reader.for_each_line(|reader, link| history.add(link.kind, reader.line()))?;
        Ok(Self { span, ..history })
    }

    fn add(&mut self, kind: Kind, line: &[u8]) -> Result<(), ReadError> {
        match kind {
            Kind::Draw => {
                let draw = Draw::read(line)?;
                self.drawn.entry(draw.question.clone()).or_default().extend(&draw.entries);
                self.draws.push(draw);
            }
            Kind::Labels => self.add_labels(Label::read(line)?),
            Kind::Review => self.add_labels(Review::read(line)?.labels),
            Kind::Withdrawal => self.withdrawals.push(Withdrawal::read(line)?),
            Kind::Forgetting => {
                let Forgetting { through } = Forgetting::read(line)?;
                let earlier = self.withdrawals.partition_point(|made| made.after <= through);
                self.forgotten = self.forgotten.max(earlier);
            }
            Kind::Verdict | Kind::Rotation => {}
        }
        Ok(())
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
    #[cfg(feature = "calibrate")]
    pub(crate) fn withdrawals(&self) -> &[Withdrawal] {
        &self.withdrawals
    }

    /// Those that the ledger surely heeds. An archive may be at hand though it has been forgotten.
    #[cfg(feature = "calibrate")]
    pub(crate) fn heeded_withdrawals(&self) -> impl Iterator<Item = &Withdrawal> {
        self.withdrawals.iter().skip(self.forgotten)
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
                let number = entries_of(reader.line()).ok_or(FaultKind::Altered)?;
                visit(&VerdictLine { reader: &reader, number })?;
            }
            is_at_end = ends_at(reader.line(), self.head());
        }
        Ok(())
    }
}

/// A verdict's line, of which only what is asked for is read.
pub(crate) struct VerdictLine<'l> {
    /// It has just read the line.
    pub(super) reader: &'l Reader<'l>,
    number: u64,
}

impl VerdictLine<'_> {
    pub(crate) fn number(&self) -> u64 {
        self.number
    }

    pub(crate) fn parse(&self) -> Result<Entry, LogError> {
        Entry::read(self.reader.line(), self.number).map_err(|error| self.unreadable(error))
    }

    /// The error for something in this line that cannot be read.
    pub(crate) fn unreadable(&self, error: ReadError) -> LogError {
        self.reader.unreadable(error)
    }
}
