//! A test for a host's own CI: the version of this crate that the host has locked gives the
//! JavaScript adapter's bytes.
//!
//! Copy it to `tests/conformance.rs` without `main`, and keep the vector files in `vectors/`.

use std::error::Error;
use std::fs;

use curbi_decisions::conformance::{Report, replay};

fn replay_all() -> Result<Report, Box<dyn Error>> {
    let mut report = Report::default();
    for file in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/vectors"))? {
        report.merge(replay(&fs::read(file?.path())?)?);
    }
    Ok(report)
}

#[test]
fn every_vector_passes() -> Result<(), Box<dyn Error>> {
    let report = replay_all()?;
    assert!(report.is_pass(), "{report}");
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("{}", replay_all()?);
    Ok(())
}
