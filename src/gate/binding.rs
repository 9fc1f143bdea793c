//! Whether a request is about this very subject, with these very arguments.

use smol_str::SmolStr;

use super::{Arguments, Found, Plan, Proposal, Terms, UnusableCause};
use crate::ask::Sent;
use crate::json::{
    AsWritten, Decimal, Document, Json, Lookup, Pointer, Value, Wanted, is_plain_integer,
};
use crate::text::shortened;

/// The token that stands for whatever member the provider's model reads.
pub(super) const STATE: &str = "state";

/// The most characters of a value that a hold quotes.
const LONGEST_QUOTE: usize = 80;

/// Why one place does not fit.
enum Misfit {
    Subject(Found),
    Argument(UnusableCause),
}

/// What a request must be about.
#[derive(Clone, Copy)]
pub(super) struct Binding<'a> {
    pub(super) terms: &'a Terms,
    pub(super) subject: &'a str,
    pub(super) arguments: &'a Arguments,
}

impl<'a> Binding<'a> {
    #[inline]
    pub(super) fn new(plan: &'a Plan, proposal: &'a Proposal) -> Self {
        Self { terms: &plan.terms, subject: &proposal.subject, arguments: &proposal.arguments }
    }

    #[inline]
    pub(super) fn check(self, request: Sent<'_>) -> Result<(), UnusableCause> {
        self.terms.subject_at.iter().try_for_each(|places| self.check_one_of(places, request))
    }

    fn check_one_of(self, places: &[Pointer], request: Sent<'_>) -> Result<(), UnusableCause> {
        let mut nearest = Misfit::Subject(Found::Nothing);
        for place in places {
            match (self.check_place(place, request), &nearest) {
                (Ok(()), _) => return Ok(()),
                (Err(misfit @ Misfit::Argument(_)), _)
                | (Err(misfit), Misfit::Subject(Found::Nothing)) => {
                    nearest = misfit;
                }
                _ => {}
            }
        }
        Err(match nearest {
            Misfit::Argument(cause) => cause,
            Misfit::Subject(found) => UnusableCause::OtherSubject {
                places: places.iter().map(Pointer::to_string).collect(),
                found,
            },
        })
    }

    fn check_place(self, place: &Pointer, request: Sent<'_>) -> Result<(), Misfit> {
        let start = place.tokens().split_first().and_then(|(first, rest)| match first.as_str() {
            STATE => request.state().map(|(holder, name)| (holder, name, rest)),
            name => Some((request.root, name, rest)),
        });
        let (holder, name, rest) = start.ok_or(Misfit::Subject(Found::Nothing))?;
        self.follow(holder, name, rest)
    }

    /// Goes from `holder` to its child `name`, and on along `rest`.
    fn follow(self, holder: Value<'_>, name: &str, rest: &[SmolStr]) -> Result<(), Misfit> {
        let nothing = || Err(Misfit::Subject(Found::Nothing));
        let Some(child) = holder.child(name) else { return nothing() };
        let visit = |child: Value<'_>| match (rest.split_first(), child.as_str()) {
            (None, _) if is_subject(child, self.subject) => self.check_arguments(holder),
            (None, _) => Err(Misfit::Subject(Found::of(child))),
            (Some((next, rest)), None) => self.follow(child, next, rest),
            (Some((next, rest)), Some(text)) => {
                match Document::parse_part(text.as_bytes(), &Wanted::OUTLINE, usize::MAX) {
                    Ok(inner) => self.follow(inner.root(), next, rest),
                    Err(_) => Err(Misfit::Subject(Found::Prose)),
                }
            }
        };
        child.open(&Wanted::OUTLINE, visit).unwrap_or_else(nothing)
    }

    fn check_arguments(self, holder: Value<'_>) -> Result<(), Misfit> {
        let Some(arguments) = self.arguments.object() else { return Ok(()) };
        let members = holder.as_object().map(Lookup::new);
        for (name, value) in arguments.iter() {
            let asked = members.as_ref().and_then(|members| members.get(name));
            if !asked.map_or(value.is_null(), |asked| asked.equals(value)) {
                return Err(Misfit::Argument(self.other_argument(name, value, asked)));
            }
        }
        Ok(())
    }

    #[cold]
    fn other_argument(
        self,
        name: &str,
        value: Value<'_>,
        asked: Option<Value<'_>>,
    ) -> UnusableCause {
        let quoted = |value| shortened(&AsWritten(value).to_text(), LONGEST_QUOTE);
        let argument = name.to_owned();
        match asked {
            None => UnusableCause::MissingArgument { argument },
            Some(asked) => UnusableCause::OtherArgument {
                argument,
                values: self.terms.discloses(name).then(|| [quoted(asked), quoted(value)]),
            },
        }
    }
}

/// Whether `value` is exactly the subject, as a string or an integer.
#[inline]
pub(super) fn is_subject(value: Value<'_>, subject: &str) -> bool {
    if let Some(text) = value.as_utf8() {
        return text == subject.as_bytes();
    }
    let is_integer =
        is_plain_integer(subject.strip_prefix('-').unwrap_or(subject)) && subject != "-0";
    is_integer && value.as_decimal().is_some_and(|number| Some(number) == Decimal::new(subject))
}

impl Found {
    #[cold]
    fn of(value: Value<'_>) -> Self {
        match value.as_str().or_else(|| value.as_number_text()) {
            Some(text) if text.len() > LONGEST_QUOTE || text.contains(char::is_whitespace) => {
                Self::Prose
            }
            Some(id) => Self::Id(id.to_owned()),
            None => Self::Nothing,
        }
    }
}
