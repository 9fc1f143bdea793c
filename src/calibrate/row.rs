//! Answers that a program holds, rather than a file.

use time::OffsetDateTime;

use crate::data::answer::{self, Answer};
use crate::data::{Cell, Options, Source};

/// The answers to calibrate on: a [`Source`] to read, or a `Vec` of [`Row`]s.
#[derive(Debug)]
pub struct Data(pub(super) Kind);

#[derive(Debug)]
pub(super) enum Kind {
    File(Source),
    Rows(Vec<Row>),
}

impl From<Source> for Data {
    fn from(source: Source) -> Self {
        Self(Kind::File(source))
    }
}

impl From<Vec<Row>> for Data {
    fn from(rows: Vec<Row>) -> Self {
        Self(Kind::Rows(rows))
    }
}

/// One answer of a model, as a row of a file would give it.
///
/// ```
/// use curbi_decisions::calibrate::{Row, Sample, Target};
///
/// let row = |spam: f64, label| Row::new([("spam", spam), ("ham", 1.0 - spam)]).label(label);
/// let rows = [vec![row(0.98, "spam"); 60], vec![row(0.05, "ham"); 60]].concat();
/// assert_eq!(Sample::read(rows)?.calibrate(Target::new(0.95, 0.95)?).act_at(), Some(0.95));
/// # Ok::<(), curbi_decisions::calibrate::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Row {
    probabilities: Vec<(String, f64)>,
    label: Option<String>,
    id: Option<String>,
    input: Option<String>,
    model: Option<String>,
    time: Option<OffsetDateTime>,
}

impl Row {
    /// An answer with a probability for each option, or for only the most probable one or few.
    pub fn new(probabilities: impl IntoIterator<Item = (impl Into<String>, f64)>) -> Self {
        let probabilities = probabilities.into_iter().map(|(option, p)| (option.into(), p));
        Self { probabilities: probabilities.collect(), ..Self::default() }
    }

    /// The right option. A row without one counts as wrong wherever it would act.
    pub fn label(self, option: impl Into<String>) -> Self {
        Self { label: Some(option.into()), ..self }
    }

    /// What tells this case from every other.
    pub fn id(self, id: impl Into<String>) -> Self {
        Self { id: Some(id.into()), ..self }
    }

    /// What the model was asked about. Without an id, it shows which rows are copies.
    pub fn input(self, input: impl Into<String>) -> Self {
        Self { input: Some(input.into()), ..self }
    }

    /// The name that the model's response gave.
    pub fn model(self, name: impl Into<String>) -> Self {
        Self { model: Some(name.into()), ..self }
    }

    /// When the model answered.
    pub fn timestamp(self, time: OffsetDateTime) -> Self {
        Self { time: Some(time), ..self }
    }

    /// Gives what `read` makes of it as an answer.
    pub(super) fn read<T>(
        &self,
        options: &Options,
        read: impl Fn(&Answer<'_>) -> Result<T, String>,
    ) -> Result<T, String> {
        let mut probabilities = self.probabilities.iter().map(|(name, p)| (&**name, *p)).collect();
        answer::check(&mut probabilities, options)?;
        read(&Answer {
            id: self.id.as_deref().unwrap_or_default(),
            probabilities,
            label: self.label.as_deref().map(|label| Cell::plain("label", label)).as_ref(),
            input: self.input.as_deref().map(|input| Cell::plain("input", input)).as_ref(),
            model: self.model.as_deref(),
            time: self.time,
            ..Answer::default()
        })
    }
}
