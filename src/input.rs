//! Reads the files that a user names, up to a limit on their size.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

/// The limit for a file that has none of its own: rules, IR, directives or a golden.
pub const MAX_MEBIBYTES: u64 = 256;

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
