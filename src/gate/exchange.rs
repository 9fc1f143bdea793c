//! One call to a model.

use super::Timestamp;
use crate::normalize::Body;
use crate::record::Provider;

/// One call to a model: who was asked, what, what came back, and when.
#[derive(Debug, Clone)]
pub struct Exchange<'a> {
    pub(super) provider: Provider,
    pub(super) request: Body<'a>,
    pub(super) response: Body<'a>,
    pub(super) received_at: Timestamp,
}

impl<'a> Exchange<'a> {
    /// Pass the response whatever its HTTP status: a hold then carries the vendor's own words.
    ///
    /// With [`Body::owned`] it borrows nothing. The shape follows from the request, where an array of `questions` is OpenAI's.
    pub fn new(
        provider: Provider,
        request: Body<'a>,
        response: Body<'a>,
        received_at: impl Into<Timestamp>,
    ) -> Self {
        Self { provider, request, response, received_at: received_at.into() }
    }
}
