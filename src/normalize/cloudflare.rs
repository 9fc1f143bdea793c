//! The envelope that Cloudflare puts around a model's response.

use crate::json::Value;

/// The REST API adds one wrapper, and its gateway another.
const MOST_WRAPPERS: usize = 2;

/// The response inside `body`, or `None` if a wrapper says that the call failed or is unfinished.
/// A body without a wrapper is the response itself.
pub(crate) fn unwrap_cloudflare(mut body: Value<'_>) -> Option<Value<'_>> {
    for _ in 0..MOST_WRAPPERS {
        let (success, result) = (body.get("success"), body.get("result"));
        if success.is_none() && (result.is_none() || body.get("answers").is_some()) {
            break;
        }
        let completed = success.is_none_or(|success| success.as_bool() == Some(true))
            && body.get("state").is_none_or(|state| state.as_str() == Some("Completed"));
        body = result.filter(|_| completed)?;
    }
    Some(body)
}
