//! Temporary files that are removed on Ctrl-C and on a panic too.

use std::io;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::NamedTempFile;

static MADE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn made() -> MutexGuard<'static, Vec<PathBuf>> {
    MADE.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn create(make: impl FnOnce() -> io::Result<NamedTempFile>) -> io::Result<NamedTempFile> {
    let mut made = made();
    #[cfg(unix)]
    if made.is_empty() {
        remove_on_signal()?;
    }
    make().inspect(|file| made.push(file.path().into()))
}

/// No further file is made while the process comes to its `end`.
pub fn remove_all_and(end: impl FnOnce()) {
    let made = made();
    made.iter().for_each(|path| _ = std::fs::remove_file(path));
    end();
}

#[cfg(unix)]
fn remove_on_signal() -> io::Result<()> {
    use signal_hook::consts::{SIGINT, SIGTERM};

    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
    let watch = move || {
        for signal in signals.forever() {
            remove_all_and(|| _ = signal_hook::low_level::emulate_default_handler(signal));
        }
    };
    std::thread::Builder::new().spawn(watch).map(drop)
}
