//! The model that the data names, and the pins that it stands for.

use std::fmt;

use compact_str::CompactString;

use crate::data::plain;
use crate::policy::Pin;

/// What a row says of the model that answered it.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Model {
    pub(super) name: Option<CompactString>,
    /// A vendor's name for the release, such as `jev-1.13.0`, or a mere number.
    pub(super) version: Option<CompactString>,
    /// Only a log tells it. `name` is then exactly what was asked for, and `version` what answered.
    provider: Option<CompactString>,
}

impl Model {
    pub(super) fn new(name: Option<&str>, version: Option<&str>) -> Self {
        Self { name: name.map(Into::into), version: version.map(Into::into), provider: None }
    }

    #[cfg(feature = "log")]
    pub(super) fn of(record: &crate::Record) -> Self {
        let provider = Some(record.provider().as_str().into());
        Self { provider, ..Self::new(Some(record.model()), record.model_echo()) }
    }

    pub(super) fn is_named(&self) -> bool {
        self.name.is_some() || self.version.is_some()
    }

    /// Whether both name one model, even if it was asked for by two names.
    pub(super) fn is_same(&self, other: &Self) -> bool {
        let spelled =
            |model: &Self| [&model.name, &model.version].map(|it| it.as_deref().map(plain));
        spelled(self) == spelled(other)
            || self.release().is_some() && self.release() == other.release()
    }

    /// The version, if it is a name that a response could give.
    fn release(&self) -> Option<&str> {
        let is_number = |version: &&str| {
            version.trim_start_matches(['v', 'V']).starts_with(|c: char| c.is_ascii_digit())
        };
        self.version.as_deref().filter(|version| self.provider.is_some() || !is_number(version))
    }

    /// The positions of the pins that accept this model, preferring those that ask by its name, and
    /// then those whose `echo` it is.
    ///
    /// A pin's `echo` does not rule a later release out: calibrating again is how that one gets in.
    pub(super) fn pins(&self, pins: &[Pin]) -> Vec<usize> {
        let answered = self.release().or(self.name.as_deref().filter(|_| self.provider.is_none()));
        let was_sent_to = |pin: &Pin| {
            let can_act = answered.is_some() || pin.echo.is_none();
            self.provider
                .as_ref()
                .is_none_or(|it| it == pin.provider.as_str() && self.was_asked_by(pin) && can_act)
        };
        let accepts = |pin: &Pin| {
            let unbound =
                Pin { provider: pin.provider.clone(), model: pin.model.clone(), echo: None };
            was_sent_to(pin) && (pin.accepts_echo(answered) || unbound.accepts_echo(answered))
        };
        let mut found: Vec<_> = (0..pins.len()).filter(|&at| accepts(&pins[at])).collect();
        if found.iter().any(|&at| self.was_asked_by(&pins[at])) {
            found.retain(|&at| self.was_asked_by(&pins[at]));
        }
        let is_echo = |&at: &usize| pins[at].echo.is_some() && pins[at].echo.as_deref() == answered;
        if found.iter().any(is_echo) {
            found.retain(is_echo);
        }
        found
    }

    /// The name that responses to this pin must give. Data that only repeats what the pin asks for
    /// does not tell: `fastino/GLiDE` answers as `glide`, and an alias as whatever is behind it.
    pub(super) fn echo(&self, pin: &Pin) -> Option<&str> {
        self.release().or(self.name.as_deref().filter(|_| !self.was_asked_by(pin)))
    }

    fn was_asked_by(&self, pin: &Pin) -> bool {
        self.name.as_deref() == Some(&pin.model)
    }
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.name.as_deref(), self.version.as_deref()) {
            (Some(name), Some(version)) if name != version => write!(f, "{name} ({version})"),
            (name, version) => f.write_str(name.or(version).unwrap_or_default()),
        }
    }
}
