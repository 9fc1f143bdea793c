//! A record's JSON, written and read back.

use super::draft::Details;
use super::store::{Probability, Store};
use super::{BodyDigest, Builder, Draft, Header, Provider, Record, Shape};
use crate::json::{
    Each, FromJson, IfSome, Json, Literal, ReadError, Stored, Utf8, Value, Verbatim, Writer,
    members, object,
};

const OBJECT: &str = "curbi.decision.v1";

impl Json for Record {
    fn write(&self, out: &mut Writer) {
        let (store, details) = (&*self.store, self.answer.details);
        // The adapter happens to add this member last to one kind of record.
        let refused_comes_last = details.refused && store.shape == Shape::Decisions;
        let text = |span| Utf8(store.bytes(span));
        members!(out, {
            "object": Literal(OBJECT),
            "shape": store.shape,
            "provider": store.provider.as_str(),
            "model": text(store.model),
            "model_echo": store.model_echo.map(text),
            "request_digest": store.request.digest,
            "response_digest": store.response.digest,
            "received_at": store.received_at.map(text),
            "bytes_bound": object! { "request": store.request.to_bytes, "response": store.response.to_bytes },
            "question_id": text(self.answer.question_id),
            "type": details.question_type,
            "refused": IfSome((!refused_comes_last).then_some(details.refused)),
            "options": Each(store.names(self.answer.options).iter().copied().map(text)),
            "probabilities": self.stored_probabilities().map(|probabilities| Probabilities(store, probabilities)),
            "selected": self.answer.selected.map(|name| text(store.name(name))),
            "confidence": details.confidence,
            "confidence_source": IfSome(details.confidence_source),
            "expected_level": IfSome(details.expected_level),
            "score_position": IfSome(details.score_position),
            "refused": IfSome(refused_comes_last.then_some(true)),
        });
    }

    fn size_hint(&self) -> usize {
        700 + 48 * self.option_count()
    }
}

struct Probabilities<'r>(&'r Store, &'r [Probability]);

impl Json for Probabilities<'_> {
    fn write(&self, out: &mut Writer) {
        let Self(store, probabilities) = *self;
        let write_value = |probability: &Probability, out: &mut Writer| match probability.number() {
            Some(number) => number.write(out),
            None => Verbatim(store.text(store.name(probability.other))).write(out),
        };
        out.ordered_object(
            probabilities,
            |probability| store.bytes(store.name(probability.key)),
            write_value,
        );
    }
}

impl FromJson for Record {
    fn from_members(stored: Stored<'_>) -> Result<Self, ReadError> {
        stored.required("object", |name| name.as_str().filter(|&name| name == OBJECT))?;
        let binding = |digest, side| -> Result<_, ReadError> {
            let to_bytes = stored.required("bytes_bound", |bound| bound.get(side)?.as_bool())?;
            Ok(BodyDigest { digest: stored.required(digest, Value::parsed)?, to_bytes })
        };
        let header = Header {
            shape: stored.required("shape", Value::parsed)?,
            provider: Provider::new(stored.required("provider", Value::as_str)?),
            model: stored.required("model", Value::as_str)?,
            model_echo: stored.nullable("model_echo", Value::as_str)?,
            request: binding("request_digest", "request")?,
            response: binding("response_digest", "response")?,
            received_at: stored.nullable("received_at", Value::as_str)?,
        };

        let question_type = stored.required("type", Value::parsed)?;
        let mut draft = Draft::new(stored.required("question_id", Value::as_str)?, question_type);
        draft.options.set(stored.required("options", Value::as_strings::<&str>)?);
        if !draft.options.are_distinct() {
            return Err(ReadError::Member("options"));
        }
        if let Some(given) = stored.nullable("probabilities", Value::as_object)? {
            draft.set_probabilities_from(given);
        }
        draft.selected = stored.nullable("selected", Value::as_str)?;
        let level = stored.0.get("expected_level");
        draft.details = Details {
            question_type,
            refused: stored.required("refused", Value::as_bool)?,
            confidence: stored.nullable("confidence", Value::as_f64)?,
            confidence_source: stored.optional("confidence_source", Value::parsed)?,
            expected_level: level
                .map(|_| stored.nullable("expected_level", Value::as_f64))
                .transpose()?,
            score_position: stored.optional("score_position", Value::as_f64)?,
        };
        Builder::single(header, &draft).ok_or(ReadError::Altered)
    }
}
