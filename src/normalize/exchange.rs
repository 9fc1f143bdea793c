//! Both bodies of an exchange, parsed and digested once.

use std::sync::LazyLock;

use super::error::{Malformed, Side};
use super::{Body, Parsed, decisions, systemone, vendor_error};
use crate::json::Wanted;
use crate::record::{Header, Provider, Record, Shape};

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

    #[inline(always)]
    pub(crate) fn request<'b>(&self, body: &'b Body<'_>) -> Result<Parsed<'b>, Malformed> {
        body.parse(Side::Request, &self.request)
    }

    #[inline(always)]
    pub(crate) fn response<'b>(&self, body: &'b Body<'_>) -> Result<Parsed<'b>, Malformed> {
        body.parse(Side::Response, &self.response)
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

pub(crate) fn records(
    shape: Shape,
    provider: Provider,
    request: &Parsed<'_>,
    response: &Parsed<'_>,
    received_at: Option<&str>,
) -> Result<Vec<Record>, Malformed> {
    let header = Header {
        shape,
        provider,
        model: "",
        model_echo: None,
        request: request.digest,
        response: response.digest,
        received_at,
    };
    let (request, response) = (request.root(), response.root());
    match shape {
        Shape::Systemone => systemone::records(request, response, header),
        Shape::Decisions => decisions::records(request, response, header),
    }
    .map_err(|fault| Malformed::between(request, response, fault))
}
