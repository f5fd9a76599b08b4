//! Progress bars. They are drawn on stderr, and only if that is a terminal.

use std::io::{IsTerminal, stderr};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use miette::Report;

use crate::link::EntryName;
use crate::{Compiled, Error, Options, Stage};

/// A build that ends sooner shows nothing.
const PATIENCE: Duration = Duration::from_millis(700);
const TICK: Duration = Duration::from_millis(100);

/// A bar that clears itself when it is dropped.
pub fn bar(steps: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} [{bar:24}] {elapsed} {wide_msg}");
    let style = style.expect("the template is well formed").progress_chars("=> ");
    ProgressBar::new(steps).with_style(style).with_finish(ProgressFinish::AndClear)
}

/// Compiles, and prints the warnings.
pub fn compile(entries: &[EntryName], options: &Options) -> Result<Compiled, Error> {
    let compiled = showing_stages(entries, options)?;
    for warning in &compiled.warnings {
        eprintln!("Warning: {:?}", Report::new(warning.clone()));
    }
    Ok(compiled)
}

/// Shows the stages if they take long.
fn showing_stages(entries: &[EntryName], options: &Options) -> Result<Compiled, Error> {
    if !stderr().is_terminal() {
        return crate::compile_entries(entries, options, &|_| {});
    }
    let bar = &bar(Stage::COUNT);
    bar.set_draw_target(ProgressDrawTarget::hidden());
    thread::scope(|scope| {
        let (_running, ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            if ended.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
                bar.set_draw_target(ProgressDrawTarget::stderr());
                bar.enable_steady_tick(TICK);
            }
        });
        crate::compile_entries(entries, options, &|stage| {
            bar.set_position(stage as u64);
            bar.set_message(stage.name());
        })
    })
}
