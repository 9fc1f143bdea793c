//! The `gate` entries that one operation runs under, and what they demand together.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use smol_str::SmolStr;
use time::{OffsetDateTime, SignedDuration};

use super::binding::is_subject;
use super::entry::{GateEntry, Limit, SubjectAt};
use super::{ActionError, Arguments, OverLimit, UnusableCause};
use crate::json::{
    AsWritten, Digest, Each, Exact, Json, Lookup, Pointer, Value, Verbatim, Writer, Written,
};
#[cfg(feature = "log")]
use crate::json::{ReadError, Stored};

/// How far ahead of `now` an answer may be dated, since two machines' clocks differ.
pub(super) const CLOCK_SKEW_SECONDS: f64 = 60.0;

/// It needs no policy, so a log can store it and judge a review by it.
#[derive(Debug)]
pub(crate) struct Terms {
    /// The operation's own, then those that it includes, depth first and each once.
    entries: Vec<Arc<GateEntry>>,
    /// The strictest of the entries' limits.
    max_age_seconds: f64,
    /// For each entry that binds the subject, the places of which one must hold it.
    pub(super) subject_at: Vec<Vec<Pointer>>,
    limits: Vec<Limit>,
    disclosed: HashSet<SmolStr>,
    text: String,
    digest: Digest,
}

impl Terms {
    pub(crate) fn new(entries: Vec<Arc<GateEntry>>) -> Self {
        let mut seen = HashSet::default();
        let subject_at = entries.iter().filter_map(|entry| match &entry.subject_at {
            SubjectAt::OneOf(places) if seen.insert(places) => Some(places.clone()),
            _ => None,
        });
        let text = Each(entries.iter().map(Arc::as_ref)).to_text();
        Self {
            max_age_seconds: entries
                .iter()
                .map(|entry| entry.max_age_seconds)
                .fold(f64::INFINITY, f64::min),
            subject_at: subject_at.collect(),
            limits: limits(&entries),
            disclosed: entries.iter().flat_map(|entry| entry.disclose.iter().cloned()).collect(),
            digest: Digest::of_bytes(text.as_bytes()),
            text,
            entries,
        }
    }

    pub(crate) fn entries(&self) -> &[Arc<GateEntry>] {
        &self.entries
    }

    pub(crate) fn operation(&self) -> &str {
        self.entries.first().map_or("", |own| &own.operation)
    }

    /// The digest of its text.
    pub(crate) fn digest(&self) -> Digest {
        self.digest
    }

    /// Whether an answer that was received then may be used `now`.
    #[inline]
    pub(crate) fn check_age(
        &self,
        received_at: OffsetDateTime,
        now: OffsetDateTime,
    ) -> Result<(), UnusableCause> {
        match (now - received_at).as_seconds_f64() {
            seconds if seconds > self.max_age_seconds => {
                Err(UnusableCause::TooOld { seconds, limit: self.max_age_seconds })
            }
            seconds if -seconds > CLOCK_SKEW_SECONDS => {
                Err(UnusableCause::FromTheFuture { seconds: -seconds })
            }
            _ => Ok(()),
        }
    }

    /// The last moment at which an answer that was received then may be used.
    pub(super) fn fresh_until(&self, received_at: OffsetDateTime) -> OffsetDateTime {
        received_at.saturating_add(SignedDuration::saturating_seconds_f64(self.max_age_seconds))
    }

    /// The arguments that are outside `at_most`.
    #[inline]
    pub(crate) fn over_limit(&self, arguments: &Arguments) -> Result<Vec<OverLimit>, ActionError> {
        let mut found = Vec::new();
        let given = arguments.object().filter(|_| !self.limits.is_empty()).map(Lookup::new);
        for limit in &self.limits {
            let value = given.as_ref().and_then(|given| given.get(&limit.argument));
            if self.check_limit(limit, value, &mut found).is_none() {
                return Err(ActionError::NotANumber { argument: limit.argument.to_string() });
            }
        }
        Ok(found)
    }

    /// Adds `value` to those `found` if it is outside the limit. None if it is no number.
    #[inline]
    fn check_limit(
        &self,
        limit: &Limit,
        value: Option<Value<'_>>,
        found: &mut Vec<OverLimit>,
    ) -> Option<()> {
        let number = value?.as_decimal()?;
        if number.is_negative() || number.cmp_size(&limit.most).is_gt() {
            let value =
                value.filter(|_| self.discloses(&limit.argument)).and_then(Value::as_number_text);
            found.push(OverLimit::new(&limit.argument, &limit.text, value));
        }
        Some(())
    }

    pub(crate) fn discloses(&self, argument: &str) -> bool {
        self.disclosed.contains(argument)
    }

    /// The JSON object of the arguments that `disclose` names.
    pub(crate) fn disclosed(&self, arguments: &Arguments) -> String {
        let shown =
            arguments.iter().filter(|(name, value)| self.discloses(name) && !value.is_null());
        Written(|out| {
            out.listed_object(shown.clone().map(|(name, value)| (name, AsWritten(value))));
        })
        .to_text()
    }

    /// A digest that two sets of arguments share just when the gate takes them for the same.
    ///
    /// An argument that only repeats the subject under its name at `subject_at` is left out. A Rust
    /// type or a guarded function has one and a stream's line has none, yet it is the same action.
    pub(crate) fn arguments_digest(&self, subject: &str, arguments: &Arguments) -> Digest {
        let names = || self.subject_at.iter().flatten().filter_map(|place| place.tokens().last());
        digest_without(arguments, |name, value| {
            is_subject(value, subject) && names().any(|own| own == name)
        })
    }
}

/// What only a log asks.
#[cfg(feature = "log")]
impl Terms {
    /// Reads back the list that it wrote.
    pub(crate) fn from_stored(list: Value<'_>) -> Result<Self, ReadError> {
        let entries = list.items().map(|entry| GateEntry::from_stored(Stored(entry)).map(Arc::new));
        let entries = entries.collect::<Result<Vec<_>, _>>()?;
        if entries.is_empty() { Err(ReadError::Member("gate")) } else { Ok(Self::new(entries)) }
    }

    /// [`over_limit`](Self::over_limit), from the `disclosed` arguments of an entry that ran under the terms `then`, and
    /// whose arguments `were_over`. None if that does not tell.
    pub(crate) fn over_limit_as_logged(
        &self,
        disclosed: &Arguments,
        then: &Self,
        were_over: &[SmolStr],
    ) -> Option<Vec<OverLimit>> {
        let (mut found, given) = (Vec::new(), disclosed.object().map(Lookup::new));
        for limit @ Limit { argument, most, text } in &self.limits {
            if then.discloses(argument) {
                self.check_limit(limit, given.as_ref()?.get(argument), &mut found)?;
            } else {
                let earlier = then.limits.iter().find(|earlier| earlier.argument == *argument)?;
                match (were_over.contains(argument), most.cmp_size(&earlier.most)) {
                    (true, order) if order.is_le() => {
                        found.push(OverLimit::new(argument, text, None));
                    }
                    (false, order) if order.is_ge() => {}
                    _ => return None,
                }
            }
        }
        Some(found)
    }

    /// Whether a request that held the subject and the arguments for `other` does so for these terms.
    pub(crate) fn binds_no_more_than(&self, other: &Self) -> bool {
        self.subject_at.iter().all(|places| other.subject_at.contains(places))
    }

    /// Whether the same exchanges are usable under both.
    pub(crate) fn examines_as(&self, other: &Self) -> bool {
        self.subject_at == other.subject_at && self.max_age_seconds == other.max_age_seconds
    }
}

/// The digest by which a log finds a repeat. It leaves the subject out under any name, so that two
/// hosts which name it differently, or a change of `subject_at`, do not make one action two. That is
/// too loose for an approval, where `{"keep": subject}` must not pass for `{"delete": subject}`.
#[cfg(feature = "log")]
pub(super) fn repeat_digest(subject: &str, arguments: &Arguments) -> Option<Digest> {
    let is_in_them = arguments.iter().any(|(_, value)| is_subject(value, subject));
    is_in_them.then(|| digest_without(arguments, |_, value| is_subject(value, subject)))
}

fn digest_without(arguments: &Arguments, is_left_out: impl Fn(&str, Value<'_>) -> bool) -> Digest {
    let told =
        arguments.iter().filter(|&(name, value)| !value.is_null() && !is_left_out(name, value));
    Written(|out| out.object(told.clone().map(|(name, value)| (name, Exact(value)))))
        .canonical_digest()
}

/// For each argument, the strictest limit that no entry on the way to it sets anew.
fn limits(entries: &[Arc<GateEntry>]) -> Vec<Limit> {
    let by_operation: HashMap<_, _> =
        entries.iter().map(|entry| (&entry.operation, entry)).collect();
    let mut by_argument = HashMap::<_, HashMap<_, _>>::default();
    let mut in_order = Vec::new();
    for (entry, limit) in
        entries.iter().flat_map(|entry| entry.at_most.iter().map(move |it| (entry, it)))
    {
        let setters = by_argument.entry(&limit.argument).or_default();
        in_order.extend(setters.is_empty().then_some(limit));
        setters.insert(&entry.operation, limit);
    }
    let strictest = |first: &Limit| {
        let setters = by_argument.get(&first.argument).filter(|setters| setters.len() > 1)?;
        let (mut pending, mut seen) = (vec![&entries.first()?.operation], HashSet::default());
        let mut reached = Vec::new();
        while let Some(operation) = pending.pop() {
            match setters.get(operation) {
                Some(&limit) => reached.push(limit),
                None if seen.insert(operation) => {
                    pending.extend(&by_operation.get(operation)?.includes);
                }
                None => {}
            }
        }
        reached.into_iter().min_by(|a, b| a.most.cmp_size(&b.most))
    };
    in_order.into_iter().map(|first| strictest(first).unwrap_or(first).clone()).collect()
}

/// The list of its entries, for a log.
impl Json for Terms {
    fn write(&self, out: &mut Writer) {
        Verbatim(&self.text).write(out);
    }
}
