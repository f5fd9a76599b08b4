//! Runs the `console` blocks of the README and the manual, each page in its own copy of `goldens/`.
//!
//! A line that starts with `$ ` is a shell command. The lines after it must occur in its output, in order and
//! whatever their spacing; `...` stands for any text. The command must succeed unless it ends in `# exits 1`.
//! `cat FILE`, where there is no such file yet, creates it with the text shown.
#![cfg(unix)]

use std::env;
use std::path::Path;
use std::process::Command;

use crate::support::{BINARY, Project, Ran, check_all, names_in, read, repository};

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn run_page(page: &str) -> Result<(), String> {
    let project = Project::examples();
    std::os::unix::fs::symlink(repository("rules"), project.path("../rules")).unwrap();
    let path = format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), env::var("PATH").unwrap());

    let text = read(repository(page));
    let blocks = text.split("```console").skip(1).filter_map(|rest| Some(rest.split_once("```")?.0));
    for step in blocks.flat_map(|block| block.split("\n$ ").skip(1)) {
        let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
        if let Some(file) = command.strip_prefix("cat ").filter(|file| !project.path(file).exists()) {
            project.write(file, format!("{}\n", shown.trim_end()));
            continue;
        }
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("exec 2>&1; {}", command.trim_start_matches("cd goldens && "))]);
        let ran = Ran::of(shell.current_dir(&project.root).env("PATH", &path).env("MOONEGG_LUA", "embedded"));
        let output = squeezed(&ran.stdout);
        let mut pieces = shown.lines().flat_map(|line| line.split("...")).map(squeezed);
        let matched =
            pieces.try_fold(output.as_str(), |rest, piece| Some(&rest[rest.find(&piece)? + piece.len()..]));
        if matched.is_none() || ran.code != Some(command.ends_with("# exits 1").into()) {
            return Err(format!(
                "{page}: `{command}` exits with {:?} after printing:\n{}",
                ran.code, ran.stdout
            ));
        }
    }
    Ok(())
}

#[test]
fn the_examples_in_the_documentation_do_what_they_show() {
    let mut pages = vec!["README.md".to_owned()];
    for folder in ["docs", "rules"] {
        pages.extend(names_in(&repository(folder), ".md").iter().map(|name| format!("{folder}/{name}.md")));
    }
    check_all(&pages, |page| run_page(page));
}
