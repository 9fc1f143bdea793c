//! Both bodies of an exchange, parsed and digested once.

use std::sync::LazyLock;

use super::error::{Fault, Malformed, Side};
use super::{Body, decisions, systemone, vendor_error};
use crate::json::{Document, Value, Wanted};
use crate::record::{Binding, Header, Provider, Record, Shape};

/// What records need of a request. The rest, such as its `state`, is most of its bytes.
pub(crate) fn request_parts() -> &'static Wanted {
    static PARTS: LazyLock<Wanted> = LazyLock::new(|| {
        let questions = || ("questions", Wanted::Everything);
        let input = Wanted::members([questions()]);
        Wanted::members([("model", Wanted::Everything), questions(), ("input", input)])
    });
    &PARTS
}

/// What records, Cloudflare's envelope and a vendor's error need of a response.
fn response_parts() -> &'static Wanted {
    static PARTS: LazyLock<Wanted> = LazyLock::new(|| {
        let keys = ["model", "answers", "result", "success", "state"];
        let keys = keys.into_iter().chain(vendor_error::MEMBERS);
        Wanted::members(keys.map(|key| (key, Wanted::Everything)))
    });
    &PARTS
}

pub(crate) struct ParsedExchange<'b> {
    request: (Document<'b>, Binding),
    response: (Document<'b>, Binding),
}

impl<'b> ParsedExchange<'b> {
    /// `of_request` is [`request_parts`], or more.
    #[inline(always)]
    pub(crate) fn new(
        request: &'b Body<'_>,
        response: &'b Body<'_>,
        of_request: &Wanted,
    ) -> Result<Self, Malformed> {
        Ok(Self {
            request: request.take_in(Side::Request, of_request)?,
            response: response.take_in(Side::Response, response_parts())?,
        })
    }

    pub(crate) fn request(&self) -> Value<'_> {
        self.request.0.root()
    }

    pub(super) fn response(&self) -> Value<'_> {
        self.response.0.root()
    }

    /// The shape that the request has.
    pub(crate) fn shape(&self) -> Shape {
        match self.request().get("questions").and_then(Value::as_array) {
            Some(_) => Shape::Decisions,
            None => Shape::Systemone,
        }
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
