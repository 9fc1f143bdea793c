//! Reading a resolution record back. Flow writes it, and the log checks it.

use super::resolution::{FORMAT, Settlement};
use crate::json::{Digest, Json, ReadError, Stored, Value, Written};

const DIGEST: &str = "resolution_digest";

/// A resolution record that matches its digest.
#[derive(Debug)]
pub(crate) struct StoredResolution<'d> {
    pub(crate) operation: &'d str,
    pub(crate) subject: &'d str,
    /// Those of the verdict's receipts, in order.
    pub(crate) receipt_digests: Vec<Digest>,
    pub(crate) decision: Settlement,
    /// Flow's id for the judgment.
    pub(crate) reference: Option<&'d str>,
    /// Why there was no judgment.
    pub(crate) error: Option<&'d str>,
}

impl<'d> StoredResolution<'d> {
    pub(crate) fn verify(record: Value<'d>) -> Result<Self, ReadError> {
        let stored = Stored(record);
        stored.required("object", |object| object.as_str().filter(|name| *name == FORMAT))?;
        let claim = Written(|out| out.object(record.members().filter(|(key, _)| *key != DIGEST)));
        if stored.required(DIGEST, Value::parsed::<Digest>)? != claim.canonical_digest() {
            return Err(ReadError::Altered);
        }
        let resolver = Stored(stored.required("resolver", Some)?);
        Ok(Self {
            operation: stored.required("operation", Value::as_str)?,
            subject: stored.required("subject", Value::as_str)?,
            receipt_digests: stored.required("receipt_digests", Value::each_parsed::<Digest, _>)?,
            decision: stored.required("decision", Value::parsed)?,
            reference: resolver.nullable("reference", Value::as_str)?,
            error: stored.optional("resolution_error", Value::as_str)?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gate::Next;
    use crate::json::Document;

    #[test]
    fn any_change_to_a_record_is_seen() -> Result<(), ReadError> {
        let members = format!(
            r#""object":"{FORMAT}","operation":"refund","subject":"A-1","receipt_digests":[],
            "decision":"BLOCK","resolver":{{"reference":null}},"external_record":{{"a":1}}"#
        );
        let digest = Digest::of_json(format!("{{{members}}}").as_bytes())?;
        let verify = |members: &str| {
            let record = format!(r#"{{"{DIGEST}":"{digest}",{members}}}"#);
            let record = Document::parse(record.as_bytes())?;
            StoredResolution::verify(record.root()).map(|stored| stored.decision.next())
        };
        assert_eq!(verify(&members), Ok(Next::Refuse));
        for (from, to) in [("BLOCK", "ACT"), ("A-1", "A-2"), (":1}", r#":1},"extra":0"#)] {
            assert_eq!(verify(&members.replace(from, to)), Err(ReadError::Altered));
        }
        assert_eq!(verify(&members.replace(".v1", ".v2")), Err(ReadError::Member("object")));
        Ok(())
    }
}
