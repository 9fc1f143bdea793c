//! The addon under the Node package: JSON text and bytes in, the crate's results out.
//! `lib/native.ts` has its types, and the rest of `lib` checks JavaScript's values before they come here.

pub mod adapter;
pub mod gate;
pub mod log;
mod values;
