//! Reading files as people save them, and replacing them without a moment of loss.

use std::io::Read;
#[cfg(feature = "calibrate")]
use std::{
    fs, io,
    path::{Path, PathBuf},
};

use encoding_rs_io::DecodeReaderBytesBuilder;

/// The text of `bytes` as UTF-8, less its BOM. UTF-16 is decoded when a BOM announces it; anything
/// else passes unchanged, so that invalid bytes are reported rather than replaced.
pub fn decoded(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

/// Gives `path` what `write` writes, whole or not at all, creating its folders.
///
/// A symbolic link stays a link and its target is replaced, with the permissions that it had. A
/// stream, such as `/dev/stdout`, is written to and left in place.
#[cfg(feature = "calibrate")]
pub(crate) fn replace(
    path: &Path,
    write: impl FnOnce(&mut dyn io::Write) -> io::Result<()>,
) -> io::Result<()> {
    match descriptor(path) {
        // Opened anew, it would have an offset of its own, and later output would land on this.
        Some(1) => return buffered(&mut io::stdout(), write),
        Some(2) => return buffered(&mut io::stderr(), write),
        _ if is_stream(path) => {
            return buffered(&mut fs::File::options().append(true).open(path)?, write);
        }
        _ => {}
    }
    let mut file = replacement(path)?;
    buffered(&mut file, write)?;
    file.commit()
}

/// Fails as [`replace`] would, so that nobody pays for a result that cannot be kept.
#[cfg(feature = "eval")]
pub(crate) fn check_replaceable(path: &Path) -> io::Result<()> {
    let ends_as_a_folder = path.to_string_lossy().ends_with(std::path::is_separator);
    match fs::metadata(path) {
        _ if ends_as_a_folder => Err(io::ErrorKind::IsADirectory.into()),
        Ok(found) if found.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        _ if is_stream(path) => Ok(()),
        _ => replacement(path)?.discard(),
    }
}

/// Whether `path` is a device, a pipe, or something that this process already has open.
#[cfg(feature = "calibrate")]
pub(crate) fn is_stream(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| !found.is_file()) || descriptor(path).is_some()
}

/// The number of the descriptor that `path` leads to, as `/dev/stdout` leads to `/dev/fd/1`.
#[cfg(feature = "calibrate")]
fn descriptor(path: &Path) -> Option<u32> {
    /// Linux gives up here too.
    const MOST_LINKS: usize = 40;
    let descriptors = fs::canonicalize("/dev/fd").ok()?;
    let follow = |link: &PathBuf| Some(link.with_file_name(fs::read_link(link).ok()?));
    let mut names = std::iter::successors(Some(path.to_owned()), follow).take(MOST_LINKS);
    let is_there = |name: &PathBuf| {
        fs::canonicalize(name.with_file_name(".")).is_ok_and(|folder| folder == descriptors)
    };
    names.find(is_there)?.file_name()?.to_str()?.parse().ok()
}

#[cfg(feature = "calibrate")]
fn replacement(path: &Path) -> io::Result<atomic_write_file::AtomicWriteFile> {
    // A link to a file that is not there yet cannot be canonicalized, but it can be read.
    let target = fs::canonicalize(path)
        .or_else(|_| fs::read_link(path).map(|target| path.with_file_name("").join(target)))
        .unwrap_or_else(|_| path.to_owned());
    if let Some(folder) = target.parent() {
        fs::create_dir_all(folder)?;
    }
    atomic_write_file::AtomicWriteFile::open(target)
}

#[cfg(feature = "calibrate")]
fn buffered(
    file: &mut dyn io::Write,
    write: impl FnOnce(&mut dyn io::Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = io::BufWriter::with_capacity(1 << 16, file);
    write(&mut out)?;
    io::Write::flush(&mut out)
}
