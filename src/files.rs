//! Files as people save them.

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;

/// The text of `bytes` as UTF-8, less its BOM. UTF-16 is decoded when a BOM announces it; anything
/// else passes unchanged, so that invalid bytes are reported rather than replaced.
pub fn decoded(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}
