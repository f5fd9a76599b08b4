//! Reads the files that a user names, up to a limit on their size.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

/// The limit for a file that has none of its own: rules, IR, directives or a golden.
pub const MAX_MEBIBYTES: u64 = 256;

static READ: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// Whether this process has read the file, under any name.
pub fn was_read(path: &Path) -> bool {
    let length = |path: &Path| path.metadata().ok().filter(|file| file.is_file()).map(|file| file.len());
    let (Some(wanted), Ok(path)) = (length(path), path.canonicalize()) else { return false };
    let read = READ.lock().unwrap_or_else(PoisonError::into_inner);
    read.iter()
        .any(|other| length(other) == Some(wanted) && other.canonicalize().is_ok_and(|other| other == path))
}

/// Unlike [`Path::exists`], it does not take a lack of permission for absence.
pub fn exists(path: &Path) -> io::Result<bool> {
    path.try_exists()
        .or_else(|error| if error.kind() == ErrorKind::NotADirectory { Ok(false) } else { Err(error) })
}

/// A larger file gives [`ErrorKind::FileTooLarge`]. One that tells its size is refused unread.
pub fn bytes(path: &Path, max_mebibytes: u64) -> io::Result<Vec<u8>> {
    let check = |length: u64| {
        let too_large = || {
            io::Error::new(
                ErrorKind::FileTooLarge,
                format!("it is larger than the limit of {max_mebibytes} MiB"),
            )
        };
        (length <= max_mebibytes << 20).then_some(length).ok_or_else(too_large)
    };
    let file = File::open(path)?;
    READ.lock().unwrap_or_else(PoisonError::into_inner).insert(std::path::absolute(path)?);
    let mut bytes = Vec::with_capacity(check(file.metadata()?.len())? as usize);
    check(file.take((max_mebibytes << 20) + 1).read_to_end(&mut bytes)? as u64)?;
    Ok(bytes)
}

pub fn text(path: &Path, max_mebibytes: u64) -> io::Result<String> {
    String::from_utf8(bytes(path, max_mebibytes)?)
        .map_err(|_| io::Error::new(ErrorKind::InvalidData, "it is not UTF-8 text"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_may_reach_the_limit_but_not_pass_it() {
        let file = tempfile::NamedTempFile::new().unwrap();
        file.as_file().set_len(1 << 20).unwrap();
        assert_eq!(bytes(file.path(), 1).unwrap().len(), 1 << 20);
        file.as_file().set_len((1 << 20) + 1).unwrap();
        assert_eq!(bytes(file.path(), 1).unwrap_err().to_string(), "it is larger than the limit of 1 MiB");
    }
}
