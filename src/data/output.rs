//! Replacing a file without a moment of loss.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{Error, Result};

/// Makes sure, before any call is paid for, that a result can be saved as `output` without
/// replacing one of `inputs`.
///
/// # Errors
///
/// If `output` is one of those files under any name, or cannot be written.
pub fn check_output(output: &Path, inputs: impl IntoIterator<Item: AsRef<Path>>) -> Result<()> {
    if output == Path::new("-") {
        return Err(Error::invalid(output, "stands for standard input; name a file to write"));
    }
    // Comparing opens both, and opening a pipe would wait for its other end.
    let is_output = |input: &Path| {
        output.is_file()
            && input.is_file()
            && same_file::is_same_file(input, output).unwrap_or(false)
    };
    if let Some(input) = inputs.into_iter().find(|input| is_output(input.as_ref())) {
        let fault =
            format!("would replace the input {}; name another file", input.as_ref().display());
        return Err(Error::invalid(output, fault));
    }
    check_replaceable(output).map_err(|error| Error::write(output, error))
}

/// Gives `path` what `write` writes, whole or not at all, creating its folders.
///
/// A symbolic link stays a link and its target is replaced, with the permissions that it had. A
/// stream, such as `/dev/stdout`, is written to and left in place.
pub(crate) fn replace(
    path: &Path,
    write: impl FnOnce(&mut dyn io::Write) -> io::Result<()>,
) -> Result<()> {
    let written = match descriptor(path) {
        // Opened anew, it would have an offset of its own, and later output would land on this.
        Some(1) => buffered(io::stdout(), write).map(drop),
        Some(2) => buffered(io::stderr(), write).map(drop),
        _ if is_stream(path) => {
            fs::File::options().append(true).open(path).and_then(|it| buffered(it, write)).map(drop)
        }
        _ => replacement(path).and_then(|file| buffered(file, write)?.commit()),
    };
    written.map_err(|error| Error::write(path, error))
}

/// Fails as [`replace`] would, so that nobody pays for a result that cannot be kept.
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
pub(crate) fn is_stream(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| !found.is_file()) || descriptor(path).is_some()
}

/// The number of the descriptor that `path` leads to, as `/dev/stdout` leads to `/dev/fd/1`.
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

fn buffered<W: io::Write>(
    file: W,
    write: impl FnOnce(&mut dyn io::Write) -> io::Result<()>,
) -> io::Result<W> {
    let mut out = io::BufWriter::with_capacity(1 << 16, file);
    write(&mut out)?;
    io::Write::flush(&mut out).map(|()| out.into_parts().0)
}
