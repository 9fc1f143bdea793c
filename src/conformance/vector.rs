//! Replays one vector.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;

use super::adapter;
use super::report::Difference;
use crate::json::{Document, Json, ReadError, Stored, Value, Wanted};

/// The question in every `route` vector.
const QUESTION: &str = "q";

/// Each member that a vector expects, with the text that we gave for it; or our error.
type Output<'v> = Result<Vec<(Vec<&'v str>, String)>, adapter::Error>;

/// Bodies and policies are embedded, so that their limits and faults are their own.
pub(super) fn file_parts() -> Wanted {
    let each =
        |keys: &'static [&str], part: Wanted| keys.iter().map(move |&key| (key, part.clone()));
    let args = each(&["request", "response"], Wanted::Embedded).chain(each(
        &[
            "provider",
            "received_at",
            "request_bytes_utf8",
            "request_bytes_b64",
            "response_bytes_utf8",
            "response_bytes_b64",
        ],
        Wanted::Everything,
    ));
    let vector =
        each(&["kind", "name", "ok", "error", "shape", "now", "actions"], Wanted::Everything)
            .chain(each(
                &["policy", "records", "compiled", "result", "receipt", "javascript"],
                Wanted::Embedded,
            ))
            .chain([("args", Wanted::members(args))]);
    Wanted::members([("vectors", Wanted::items(Wanted::members(vector)))])
}

pub(super) fn replay(vector: Value<'_>) -> Result<(), Difference> {
    let stored = Stored(vector);
    let output = match stored.required("kind", Value::as_str)? {
        "normalize" => normalize(stored)?,
        "policy" => adapter::compile(&stored.required("policy", text_of)?)
            .map(|policy| vec![(vec!["compiled"], policy)]),
        "route" => routed(stored)?,
        _ => return Err(ReadError::Member("kind").into()),
    };
    let compare = |member: &str, expected: &str, actual: String| {
        if expected == actual {
            Ok(())
        } else {
            Err(Difference::between(member, expected, &actual))
        }
    };
    let should_fail = !stored.required("ok", Value::as_bool)?;
    let expected_error =
        should_fail.then(|| stored.required("error", Value::as_str)).transpose()?;
    match (output, expected_error) {
        (Err(error), expected) => compare("error", expected.unwrap_or("(none)"), error.to_string()),
        (Ok(_), Some(expected)) => Err(Difference::between("error", expected, "(none)")),
        (Ok(members), None) => members.into_iter().try_for_each(|(path, actual)| {
            let expected =
                path.iter().try_fold(vector, |value, key| value.get(key)).and_then(text_of);
            let expected = expected.map(|text| Document::parse_stored(&text).map(|d| d.to_text()));
            let expected = expected.transpose().map_err(ReadError::from)?;
            compare(&path.join(" "), expected.as_deref().unwrap_or("(absent)"), actual)
        }),
    }
}

/// A member's JSON text.
#[expect(clippy::unnecessary_wraps, reason = "it is passed where a member may be refused")]
fn text_of(value: Value<'_>) -> Option<Cow<'_, [u8]>> {
    Some(value.embedded().map_or_else(|| value.to_text().into_bytes().into(), Cow::from))
}

fn normalize(vector: Stored<'_>) -> Result<Output<'_>, ReadError> {
    let args = Stored(vector.required("args", Some)?);
    let provider = args.required("provider", Value::as_str)?;
    let received_at = args.0.get("received_at").and_then(Value::as_str);
    let texts = |[name, utf8, base64]: [&'static str; 3]| -> Result<_, ReadError> {
        let text = args.optional(utf8, |text| Some(Cow::from(text.as_utf8()?)))?;
        let binary =
            args.optional(base64, |text| Some(BASE64.decode(text.as_str()?).ok()?.into()))?;
        Ok((name, text.or(binary), args.optional(name, text_of)?))
    };
    let request = texts(["request", "request_bytes_utf8", "request_bytes_b64"])?;
    let response = texts(["response", "response_bytes_utf8", "response_bytes_b64"])?;
    let shape = vector.required("shape", Value::parsed)?;
    let [request, response] = [&request, &response].map(|(name, bytes, value)| {
        adapter::body(bytes.as_deref(), value.as_deref()).ok_or(ReadError::Member(name))
    });
    Ok(adapter::normalize(shape, provider, [request?, response?], received_at)
        .map(|records| vec![(vec!["records"], records)]))
}

fn routed(vector: Stored<'_>) -> Result<Output<'_>, ReadError> {
    let policy = vector.required("policy", text_of)?;
    let records = vector.required("records", text_of)?;
    let now = vector.0.get("now").and_then(Value::as_f64);
    let serial = vector.required("name", Value::as_str)?.split(':').nth(1).unwrap_or_default();
    let is_odd =
        serial.bytes().all(|b| b.is_ascii_digit()) && serial.ends_with(['1', '3', '5', '7', '9']);
    let previous = is_odd.then_some("sha256:prev");
    let actions = vector.optional("actions", Value::as_object)?;

    let output = || {
        let result = adapter::route(&policy, QUESTION, &records, now)?;
        let receipt = adapter::receipt(&policy, QUESTION, &records, &result, previous)?;
        let mut members = vec![(vec!["result"], result.to_json()), (vec!["receipt"], receipt)];
        for (operation, _) in actions.iter().flat_map(|actions| actions.iter()) {
            let findings = adapter::check_action(&policy, QUESTION, &result, operation)?;
            members.push((vec!["actions", operation], findings));
        }
        Ok(members)
    };
    Ok(output())
}
