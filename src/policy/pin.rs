//! Pins: which model may be asked, and how to tell that it is the one that answered.

use smol_str::SmolStr;

use crate::record::{Provider, Record};

#[derive(Debug, Clone)]
pub(crate) struct Pin {
    pub(crate) provider: Provider,
    pub(crate) model: SmolStr,
    /// The exact name that the response must give.
    pub(crate) echo: Option<SmolStr>,
}

impl Pin {
    /// Whether the record's request went to this provider and model.
    #[inline]
    pub(crate) fn was_asked(&self, record: &Record) -> bool {
        self.provider == *record.provider() && self.model == record.model()
    }

    /// Whether a response that calls its model `echoed` came from the pinned one.
    #[inline]
    pub(crate) fn accepts_echo(&self, echoed: Option<&str>) -> bool {
        match (&self.echo, echoed) {
            (Some(exact), _) => echoed == Some(exact),
            (None, None) => true,
            (None, Some(echoed)) => self.model == echoed || is_release_of(&self.model, echoed),
        }
    }
}

/// A model's name less its publisher. Short names are compared in any ASCII case.
pub(crate) fn short_name(model: &str) -> &str {
    model.rsplit('/').next().unwrap_or(model)
}

/// For an alias, which moves from one release to the next, its name less the suffix that says so.
pub(crate) fn alias_stem(model: &str) -> Option<&str> {
    ["-latest", "-preview"].iter().find_map(|suffix| {
        let (stem, end) = model.split_at_checked(model.len().checked_sub(suffix.len())?)?;
        end.eq_ignore_ascii_case(suffix).then_some(stem)
    })
}

/// `glide` is a release of `fastino/GLiDE`, and `jev-1.13.0` one of `jev-latest`.
fn is_release_of(model: &str, echoed: &str) -> bool {
    let (model, echoed) = (short_name(model), short_name(echoed));
    let stem = alias_stem(model).unwrap_or(model);
    model.eq_ignore_ascii_case(echoed)
        || echoed.split_at_checked(stem.len()).is_some_and(|(name, rest)| {
            name.eq_ignore_ascii_case(stem) && (rest.is_empty() || is_version(rest))
        })
}

/// `[-._]v?[0-9][-._0-9]*`
fn is_version(text: &str) -> bool {
    const SEPARATORS: [char; 3] = ['-', '.', '_'];
    let Some(text) = text.strip_prefix(SEPARATORS) else { return false };
    let number = text.strip_prefix(['v', 'V']).unwrap_or(text);
    number.starts_with(|c: char| c.is_ascii_digit())
        && number.chars().all(|c| c.is_ascii_digit() || SEPARATORS.contains(&c))
}
