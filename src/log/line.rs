//! What the lines of every kind have in common, and how their JSON is written.

use serde::Serialize;
use time::OffsetDateTime;

use super::MAX_ENTRY_BYTES;
use crate::gate::Timestamp;
use crate::json::{Document, ReadError, Stored, Value, Verbatim, Wanted, to_line};

/// A line of this kind, in the format that this release writes. These members follow its time.
macro_rules! new_line {
    ($kind:ident, { $($members:tt)+ }) => {
        $crate::json::object! {
            "curbi_log": 2.0,
            "kind": $crate::log::chain::Kind::$kind,
            "logged_at": $crate::gate::Timestamp::from(time::OffsetDateTime::now_utc()).as_str(),
            $($members)+
        }
    };
}
pub(super) use new_line;

/// A report as one line of JSON, with `ok` before its own members.
pub(super) fn report_line(ok: bool, report: impl Serialize) -> String {
    #[derive(Serialize)]
    struct Report<T> {
        ok: bool,
        #[serde(flatten)]
        report: T,
    }
    to_line(&Verbatim(&serde_json::to_string(&Report { ok, report }).unwrap_or_default()))
}

/// Reads a line that has no other document inside it.
pub(super) fn read_members<T>(
    line: &[u8],
    read: impl FnOnce(Stored<'_>) -> Result<T, ReadError>,
) -> Result<T, ReadError> {
    read(Stored(Document::parse_part(line, &Wanted::Everything, MAX_ENTRY_BYTES)?.root()))
}

/// A count, or an entry's number.
pub(super) fn count(value: Value<'_>) -> Option<u64> {
    value.as_number_text()?.parse().ok()
}

pub(super) fn instant(value: Value<'_>) -> Option<OffsetDateTime> {
    value.parsed().as_ref().map(Timestamp::instant)
}

/// A time to the second, for people.
pub(super) fn shown(time: OffsetDateTime) -> Timestamp {
    time.truncate_to_second().into()
}
