//! Drawing verdicts at random, to be labelled.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use foldhash::HashSet;
use sha2::{Digest as _, Sha256};
use smol_str::SmolStr;
use time::OffsetDateTime;

use super::chain::Draft;
use super::line::{count, instant, new_line, read_members, shown};
use super::location::Location;
use super::{Entry, History, Log, LogError, Sheet, SheetRow, ledger};
use crate::gate::Timestamp;
use crate::json::{Each, ReadError, Value};
use crate::text::{did_you_mean, nearest};

/// What [`Log::draw`] should draw.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct DrawOptions {
    /// The id of the question that is to be labelled.
    pub question: String,
    /// How many verdicts. If there are fewer, all are drawn.
    pub size: NonZeroUsize,
    /// Only those judged at this time or later. By default, those since the question's previous draw.
    pub since: Option<OffsetDateTime>,
    /// The log's archives that have been moved.
    pub archives: Vec<PathBuf>,
}

impl DrawOptions {
    /// `size` verdicts for `question`, of those since its previous draw.
    pub fn new(question: impl Into<String>, size: NonZeroUsize) -> Self {
        Self { question: question.into(), size, since: None, archives: Vec::new() }
    }
}

/// The record of a random sample.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Draw {
    /// The question's id.
    pub question: String,
    /// The time from which on verdicts were looked at, if not from the previous draw.
    pub since: Option<OffsetDateTime>,
    /// The last entry that was looked at.
    pub through: u64,
    /// How many verdicts it was drawn from.
    pub among: u64,
    /// The numbers of those that were drawn, in order.
    pub entries: Vec<u64>,
}

impl Log {
    /// Draws verdicts with the system's randomness, permits and holds alike, and returns the sheet
    /// on which to label them. The draw is recorded first, so nobody can draw again and keep the
    /// better one.
    ///
    /// It draws among those that have a usable answer to the question, are the first such for their
    /// action, and were never drawn. It reads the whole log on this thread, while writers go on.
    ///
    /// # Errors
    ///
    /// If there is nothing to draw, or the log is not intact, or cannot be read or written.
    pub fn draw(&self, options: &DrawOptions) -> Result<(Draw, Sheet), LogError> {
        let key = ledger::draws_of(&options.question);
        loop {
            let draws = key.clone();
            let (_, earlier) = self.call(move |store| ledger::count(store, draws)).wait()?;
            let mut salt = [0; 32];
            let no_randomness = LogError::io("get randomness for", self.path());
            getrandom::fill(&mut salt).map_err(io::Error::from).map_err(no_randomness)?;
            let history = History::at(Location::clone(&self.location), &options.archives, |_| {})?;
            let (draw, sheet) = pick(&history, options, &salt)?;

            // Another draw that was recorded meanwhile may hold the same verdicts.
            let (draws, recorded) = (key.clone(), draw.clone());
            let appended = self.call(move |store| {
                ledger::append_if(
                    store,
                    vec![draws.clone()],
                    |known| if known.count(&draws) == earlier { Ok(()) } else { Err(()) },
                    &recorded.draft(),
                    |effects, _| effects.add_draw(&recorded),
                )
            });
            if appended.wait()?.is_ok() {
                return Ok((draw, sheet));
            }
        }
    }
}

impl History {
    /// The sheet of the verdicts that were drawn for `question` and still have no label.
    ///
    /// # Errors
    ///
    /// If the log cannot be read.
    pub fn owed(&self, question: &str) -> Result<Sheet, LogError> {
        let mut rows = Vec::new();
        self.for_each_verdict(|line| {
            if self.is_drawn(line.number(), question)
                && self.label(line.number(), question).is_none()
            {
                rows.push(SheetRow::blank(&line.parse()?, question));
            }
            Ok(())
        })?;
        Ok(Sheet { rows })
    }
}

/// Gives each verdict a random rank, and keeps the lowest.
fn pick(history: &History, options: &DrawOptions, salt: &[u8]) -> Result<(Draw, Sheet), LogError> {
    let DrawOptions { question, size, since, .. } = options;
    let previous = history.draws().iter().rfind(|draw| draw.question == *question);
    let (mut lowest, mut among) = (BTreeMap::new(), 0);
    let (mut actions, mut others) = (HashSet::default(), BTreeSet::new());
    history.for_each_verdict(|line| {
        let entry = line.parse()?;
        if !entry.guards.iter().any(|guard| guard.question == *question && guard.is_answered) {
            if actions.is_empty() {
                others.extend(entry.guards.into_iter().map(|guard| guard.question));
            }
            return Ok(());
        }
        let is_recent = match since {
            Some(since) => entry.now() >= *since,
            None => previous.is_none_or(|previous| entry.number() > previous.through),
        };
        let rank = rank(&entry, salt);
        if actions.insert(rank) && is_recent && !history.is_drawn(entry.number(), question) {
            among += 1;
            lowest.insert(rank, SheetRow::blank(&entry, question));
            if lowest.len() > size.get() {
                lowest.pop_last();
            }
        }
        Ok(())
    })?;
    if lowest.is_empty() {
        let others = others.iter().map(SmolStr::as_str).filter(|other| other != question);
        let hint = did_you_mean(nearest(question, others).filter(|_| actions.is_empty()));
        let since = match (since, previous) {
            (Some(since), _) => format!("since {}", shown(*since)),
            (None, Some(_)) => "since the previous draw".into(),
            (None, None) => "in the log".into(),
        };
        return Err(LogError::NothingToDraw(format!(
            "no verdict {since} has a usable answer to {question} and was never drawn{hint}"
        )));
    }
    let mut rows: Vec<_> = lowest.into_values().collect();
    rows.sort_unstable_by_key(|row| row.entry);
    let draw = Draw {
        question: question.clone(),
        since: *since,
        through: history.head().entries,
        among,
        entries: rows.iter().map(|row| row.entry).collect(),
    };
    Ok((draw, Sheet { rows }))
}

/// A salted digest of the action: it tells actions apart, and orders them at random.
fn rank(entry: &Entry, salt: &[u8]) -> [u8; 16] {
    let mut hasher = Sha256::new_with_prefix(salt);
    for text in [entry.operation(), entry.subject()] {
        hasher.update((text.len() as u64).to_be_bytes());
        hasher.update(text);
    }
    entry.repeat_digest().inspect(|digest| hasher.update(digest.as_bytes()));
    let digest = hasher.finalize();
    std::array::from_fn(|index| digest.get(index).copied().unwrap_or(0))
}

impl Draw {
    pub(super) fn read(line: &[u8]) -> Result<Self, ReadError> {
        let numbers = |drawn: Value<'_>| drawn.as_array()?.iter().map(count).collect();
        read_members(line, |stored| {
            Ok(Self {
                question: stored.required("question", Value::parsed)?,
                since: stored.nullable("since", instant)?,
                through: stored.required("through", count)?,
                among: stored.required("among", count)?,
                entries: stored.required("drawn", numbers)?,
            })
        })
    }

    fn draft(&self) -> Draft {
        Draft::new(&new_line!(Draw, {
            "question": self.question,
            "since": self.since.map(|since| Timestamp::from(since).to_string()),
            "through": self.through,
            "among": self.among,
            "drawn": Each(&self.entries),
        }))
    }
}
