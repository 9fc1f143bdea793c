//! A ruling in one sentence.

use std::fmt::{self, Display, Formatter};

use super::{Found, GuardRuling, Judge, Next, Resolution, Ruling, Unusable, UnusableCause};
use crate::normalize::{Dialect, Malformed, MalformedKind};
use crate::route::{Outcome, Rounded};
use crate::text::{Printable, separated};

impl Display for Ruling {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Printable(fmt::from_fn(|f| self.explain(f))).fmt(f)
    }
}

impl Ruling {
    fn explain(&self, f: &mut Formatter<'_>) -> fmt::Result {
        // Guards that allow the action are worth naming only if nothing holds it. Beside a veto
        // or an unusable exchange, no other guard is.
        let is_clear = self.over_limit().is_empty()
            && self.guards().iter().all(|guard| guard.next() == Next::Proceed);
        let mut telling: Vec<_> = self.vetoes().collect();
        if telling.is_empty() && self.error().is_none() {
            telling
                .extend(self.guards().iter().filter(|it| is_clear || it.next() != Next::Proceed));
        }
        let mut separator = "";
        let mut start_part =
            |f: &mut Formatter<'_>| f.write_str(std::mem::replace(&mut separator, "; "));
        for guard in telling {
            start_part(f)?;
            guard.explain(self.guards().len() == 1, f)?;
        }
        if let Some(error) = self.error() {
            start_part(f)?;
            explain_unusable(error, f)?;
        }
        for argument in self.over_limit() {
            start_part(f)?;
            argument.fmt(f)?;
        }
        // Flow is asked before the log, and a person after it.
        let judged_by_flow = |it: &&Resolution| matches!(it.judge(), Judge::Flow { .. });
        let by_flow = self.resolution().filter(judged_by_flow);
        let by_person = self.resolution().filter(|it| !judged_by_flow(it));
        by_flow.iter().try_for_each(|resolution| write!(f, "; {resolution}"))?;
        self.objections().iter().try_for_each(|objections| objections.fmt(f))?;
        by_person.iter().try_for_each(|resolution| write!(f, "; {resolution}"))?;
        match self.next() {
            Next::Proceed => f.write_str(": proceed"),
            Next::AskAgain => f.write_str(": ask again"),
            Next::Refuse => f.write_str(": refuse"),
            Next::AskPerson => f.write_str(": ask a person"),
            Next::AskModel => {
                let models = self.guards().iter().filter_map(|guard| guard.routing().next_model());
                write!(f, ": ask {}", { models }.next().unwrap_or("the next model"))
            }
        }
    }
}

impl GuardRuling {
    fn explain(&self, is_alone: bool, f: &mut Formatter<'_>) -> fmt::Result {
        if !is_alone {
            write!(f, "{}: ", self.question())?;
        }
        let (Outcome::Act, Some(selected)) = (self.routing().outcome(), self.routing().selected())
        else {
            return self.routing().fmt(f);
        };
        let voters = self.records().iter().filter(|record| record.selected() == Some(selected));
        let probabilities =
            voters.filter_map(|record| record.probability(selected)).map(Rounded::new);
        write!(f, "{selected} at {}", separated(probabilities, " and "))?;

        let decision = &self.guard.decision;
        let mut unmet = self
            .guard
            .operations
            .iter()
            .map(|operation| (operation, decision.options_for(operation)));
        match unmet.find(|(_, needs)| needs.clone().all(|option| option != selected)) {
            Some((operation, needs)) => {
                write!(f, ", but {operation} needs {}", separated(needs, " or "))
            }
            None => Ok(()),
        }
    }
}

fn explain_unusable(error: &Unusable, f: &mut Formatter<'_>) -> fmt::Result {
    if error.among > 1 {
        write!(f, "in exchange {} of {}, ", error.index() + 1, error.among)?;
    }
    match error.cause() {
        cause @ UnusableCause::CallFailed { error } => write!(f, "{cause} (\"{error}\")"),
        cause @ UnusableCause::OtherSubject { found: Found::Id(id), .. } => {
            write!(f, "{cause}, but {id}")
        }
        UnusableCause::Malformed(malformed)
            if !matches!(
                malformed.kind(),
                MalformedKind::Compressed | MalformedKind::Multipart
            ) =>
        {
            explain_malformed(malformed, f)
        }
        other => other.fmt(f),
    }
}

fn explain_malformed(error: &Malformed, f: &mut Formatter<'_>) -> fmt::Result {
    let side = error.side().map_or("response", |side| side.as_str());
    match error.kind() {
        MalformedKind::VendorError => f.write_str("the vendor sent an error instead of answers")?,
        MalformedKind::HtmlPage => write!(f, "the {side} is an HTML page, perhaps a proxy's")?,
        MalformedKind::Swapped => f.write_str("the request and the response are swapped")?,
        MalformedKind::Empty => write!(f, "the {side} is empty")?,
        MalformedKind::ByteOrderMark => {
            write!(
                f,
                "the {side} starts with a byte order mark, so it is not the bytes that were sent"
            )?;
        }
        MalformedKind::Provider => {
            let labels = separated(Dialect::LABELS.map(|(label, _)| label), ", ");
            write!(
                f,
                "the provider does not fit the request, whose questions are an array for openai "
            )?;
            write!(f, "and an object for {labels} and compatible:NAME")?;
        }
        _ => error.fmt(f)?,
    }
    match (error.vendor_text(), error.offset()) {
        (Some(text), _) => write!(f, " (\"{text}\")"),
        (None, Some(offset)) if error.kind() == MalformedKind::Json => {
            write!(f, " (at byte {offset})")
        }
        _ => Ok(()),
    }
}
