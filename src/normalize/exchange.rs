//! Both bodies of an exchange, parsed and digested once.

use std::sync::LazyLock;

use super::error::{Fault, Malformed, Side};
use super::{Body, decisions, systemone, vendor_error};
use crate::json::{Document, Value, Wanted};
use crate::record::{BodyDigest, Header, Provider, Record, Shape};

/// What is built of each body.
pub(crate) struct Parts {
    pub(crate) request: Wanted,
    response: Wanted,
}

impl Parts {
    /// What records need. The rest of a request, such as its `state`, is most of its bytes.
    pub(super) fn for_records() -> &'static Self {
        static PARTS: LazyLock<Parts> = LazyLock::new(|| {
            let input = Wanted::members([whole("questions")]);
            Parts {
                request: Wanted::members([whole("model"), whole("questions"), ("input", input)]),
                response: Wanted::members(of_a_response()),
            }
        });
        &PARTS
    }

    /// Also an outline of the state, and whether the server read all of it.
    pub(crate) fn for_the_gate() -> &'static Self {
        static PARTS: LazyLock<Parts> = LazyLock::new(|| {
            let asked = || [("state", Wanted::OUTLINE), whole("questions")];
            let input = ("input", Wanted::outline(asked()));
            let usage = Wanted::members(["truncated", "truncated_questions"].map(whole));
            Parts {
                request: Wanted::outline(
                    [whole("model")].into_iter().chain(asked()).chain([input]),
                ),
                response: Wanted::members([("usage", usage)].into_iter().chain(of_a_response())),
            }
        });
        &PARTS
    }
}

fn whole(key: &str) -> (&str, Wanted) {
    (key, Wanted::Everything)
}

/// What records, Cloudflare's envelope and a vendor's error need.
fn of_a_response() -> impl Iterator<Item = (&'static str, Wanted)> {
    ["model", "answers", "result", "success", "state"]
        .into_iter()
        .chain(vendor_error::MEMBERS)
        .map(whole)
}

pub(crate) struct ParsedExchange<'b> {
    request: (Document<'b>, BodyDigest),
    response: (Document<'b>, BodyDigest),
}

impl<'b> ParsedExchange<'b> {
    #[inline(always)]
    pub(crate) fn new(
        request: &'b Body<'_>,
        response: &'b Body<'_>,
        parts: &Parts,
    ) -> Result<Self, Malformed> {
        Ok(Self {
            request: request.parse_and_digest(Side::Request, &parts.request)?,
            response: response.parse_and_digest(Side::Response, &parts.response)?,
        })
    }

    pub(crate) fn request(&self) -> Value<'_> {
        self.request.0.root()
    }

    pub(crate) fn response(&self) -> Value<'_> {
        self.response.0.root()
    }

    pub(crate) fn records(
        &self,
        shape: Shape,
        provider: Provider,
        received_at: Option<&str>,
    ) -> Result<Vec<Record>, Malformed> {
        let header = Header {
            shape,
            provider,
            model: "",
            model_echo: None,
            request: self.request.1,
            response: self.response.1,
            received_at,
        };
        let records: Result<_, Fault> = match shape {
            Shape::Systemone => systemone::records(self.request(), self.response(), header),
            Shape::Decisions => decisions::records(self.request(), self.response(), header),
        };
        records.map_err(|fault| Malformed::between(self.request(), self.response(), fault))
    }
}
