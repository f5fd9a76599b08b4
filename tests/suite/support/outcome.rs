//! Assertions on texts, processes and lists of cases.

use std::process::{Command, Output};

use rayon::prelude::*;

/// Checks every item in parallel, and reports all the failures together.
pub fn check_all<T: Sync>(items: &[T], check: impl Fn(&T) -> Result<(), String> + Sync) {
    assert!(!items.is_empty());
    let failures: Vec<String> = items.par_iter().filter_map(|item| check(item).err()).collect();
    assert!(failures.is_empty(), "{} of {} failed:\n{}", failures.len(), items.len(), failures.join("\n"));
}

/// How a process ended.
#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Ran {
        let Output { status, stdout, stderr } = command.output().expect("the command starts");
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ran { code: status.code(), stdout, stderr }
    }

    /// The stdout of a success, or the stderr of a failure.
    pub fn result(self) -> Result<String, String> {
        if self.code == Some(0) { Ok(self.stdout) } else { Err(self.stderr + &self.stdout) }
    }

    #[track_caller]
    pub fn succeeds(self) -> String {
        self.result().unwrap_or_else(|stderr| panic!("{stderr}"))
    }

    /// Asserts the exit code 1, and an orderly error that holds each of `phrases`.
    #[track_caller]
    pub fn fails_with(self, phrases: &[&str]) {
        assert_eq!(self.code, Some(1), "{self:?}");
        assert!(!self.stderr.contains("internal error"), "{}", self.stderr);
        assert_holds(&self.stderr, phrases);
    }
}

#[track_caller]
pub fn assert_holds(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "no `{phrase}` in:\n{text}");
    }
}
