//! The real spago, offline, with `tests/spago/purs.py` in the place of purs. Its registry has one package, `base`,
//! which is the prelude of `goldens/`.
#![cfg(unix)]

use std::os::unix::fs::symlink;
use std::process::Command;
use std::{env, fs};

use serde_json::json;

use crate::support::{BINARY, Project, Ran, assert_holds, read, repository, skipped};

const TEST: &str = "\n  test:\n    main: Test.Main\n    dependencies: []";

/// A workspace in `ws/`, with spago's cache and tools beside it.
struct Workspace(Project);

impl Workspace {
    fn new(files: &[(&str, String)]) -> Option<Workspace> {
        if Command::new("spago").arg("--version").output().is_err() {
            skipped("the runs of spago, which is not installed");
            return None;
        }
        let project = Project::examples();
        fs::remove_file(project.path("spago.yaml")).unwrap();
        fs::create_dir(project.path("bin")).unwrap();
        symlink(BINARY, project.path("bin/moonegg")).unwrap();
        symlink(repository("tests/spago/purs.py"), project.path("bin/purs")).unwrap();
        publish_base(&project);
        files.iter().for_each(|(path, text)| project.write(&format!("ws/{path}"), text));
        Some(Workspace(project))
    }

    fn spago(&self, folder: &str, words: &str) -> Ran {
        let (subcommand, rest) = words.split_once(' ').unwrap_or((words, ""));
        let mut command = Command::new("spago");
        command.args([subcommand, "--offline"]).args(rest.split_whitespace());
        command.env("PATH", format!("{}:{}", self.0.path("bin").display(), env::var("PATH").unwrap()));
        command.env("XDG_CACHE_HOME", self.0.path("cache")).env("MOONEGG_LUA", "embedded");
        Ran::of(command.current_dir(self.0.path("ws").join(folder)))
    }

    fn has(&self, path: &str) -> bool {
        self.0.path("ws").join(path).exists()
    }

    /// Removes what is not checked in.
    fn clean(&self) {
        for folder in ["ws/output", "ws/.spago", "ws/dist"] {
            _ = fs::remove_dir_all(self.0.path(folder));
        }
        _ = fs::remove_file(self.0.path("ws/main.lua"));
    }
}

fn publish_base(project: &Project) {
    let write = |path: &str, value: serde_json::Value| {
        project.write(&format!("cache/spago-nodejs/{path}"), format!("{value}\n"));
    };
    let location = json!({ "githubOwner": "example", "githubRepo": "base" });
    let set = json!({ "version": "1.0.0", "compiler": "0.15.15", "published": "2024-01-01", "packages": { "base": "1.0.0" } });
    write("registry/package-sets/1.0.0.json", set);
    let release = json!({
        "bytes": 1, "compilers": ["0.15.15"], "hash": format!("sha256-{}=", "A".repeat(43)),
        "publishedTime": "2024-01-01T00:00:00.000Z", "ref": "v1.0.0",
    });
    write(
        "registry/metadata/base.json",
        json!({ "location": location, "published": { "1.0.0": release }, "unpublished": {} }),
    );
    write(
        "registry-index/ba/se/base",
        json!({ "name": "base", "version": "1.0.0", "license": "MIT", "location": location, "ref": "v1.0.0", "dependencies": {} }),
    );
    let pack = "mkdir -p base-1.0.0/src cache/spago-nodejs/packages/base && cp -R src/Base* base-1.0.0/src \
                && tar czf cache/spago-nodejs/packages/base/1.0.0.tar.gz base-1.0.0";
    Ran::of(Command::new("sh").args(["-c", pack]).current_dir(&project.root)).succeeds();
}

/// A module whose `main` prints its name.
fn program(module: &str) -> String {
    let hello = read(repository("goldens/src/Example/Hello.purs"));
    hello.replace("Example.Hello", module).replace("Hello from PureScript, running on Lua!", module)
}

fn package(name: &str, more: &str) -> String {
    format!("package:\n  name: {name}\n  dependencies: [base]{more}\n")
}

fn workspace(more: &str) -> String {
    format!("workspace:\n  packageSet:\n    registry: 1.0.0\n  backend:\n    cmd: moonegg\n{more}")
}

#[test]
fn an_application_from_its_root_and_from_a_subfolder() {
    let Some(project) = Workspace::new(&[
        ("spago.yaml", package("app", TEST) + &workspace("")),
        ("src/Main.purs", program("Main")),
        ("test/Main.purs", program("Test.Main")),
    ]) else {
        return;
    };
    for folder in [".", "src"] {
        project.clean();
        project.spago(folder, "install").succeeds();
        assert!(!project.has("main.lua"));
        project.spago(folder, "build").succeeds();
        assert!(project.has("main.lua") && !project.has("src/main.lua"));
        assert_eq!(project.spago(folder, "run --quiet").succeeds(), "Main\n");
        assert_eq!(project.spago(folder, "test").succeeds(), "Test.Main\n");
    }

    fs::remove_file(project.0.path("ws/src/Main.purs")).unwrap();
    project.0.write("ws/src/App.purs", program("App"));
    project.spago(".", "run").fails_with(&["there is no module Main"]);
    assert_eq!(project.spago(".", "run --main App").succeeds(), "App\n");
}

#[test]
fn a_library_from_its_root_and_from_a_subfolder() {
    let Some(project) = Workspace::new(&[
        ("spago.yaml", package("library", TEST) + &workspace("")),
        ("src/Library.purs", program("Library")),
        ("test/Main.purs", program("Test.Main")),
    ]) else {
        return;
    };
    for folder in [".", "test"] {
        project.clean();
        project.spago(folder, "install").succeeds();
        let built = project.spago(folder, "build");
        assert_holds(&built.stderr, &["no Lua file is written"]);
        built.succeeds();
        assert_eq!(project.spago(folder, "run --main Library").succeeds(), "Library\n");
        assert_eq!(project.spago(folder, "test").succeeds(), "Test.Main\n");
    }
}

#[test]
fn a_configured_monorepo_from_its_root_and_from_a_package() {
    let arguments = "    args: [--entry, App.main, --lua-output-file, dist/app.lua, --lua, tools/vm]\n";
    let Some(project) = Workspace::new(&[
        ("spago.yaml", workspace(arguments) + "  buildOpts:\n    output: built\n"),
        ("tools/vm", "#!/bin/sh\nls -d tools; exec moonegg lua \"$@\"\n".into()),
        ("app/spago.yaml", package("app", "\n  run:\n    main: App").replace("[base]", "[base, lib]")),
        ("app/src/App.purs", program("App")),
        ("lib/spago.yaml", package("lib", TEST)),
        ("lib/src/Library.purs", program("Library")),
        ("lib/test/Main.purs", program("Test.Main")),
    ]) else {
        return;
    };
    Ran::of(Command::new("chmod").arg("+x").arg(project.0.path("ws/tools/vm"))).succeeds();
    for (folder, run) in [(".", "run -p app"), ("app", "run")] {
        project.clean();
        _ = fs::remove_dir_all(project.0.path("ws/built"));
        project.spago(folder, "install").succeeds();
        assert_eq!(project.spago(folder, "test -p lib").succeeds(), "tools\nTest.Main\n");
        assert!(!project.has("dist"));
        project.spago(folder, "build").succeeds();
        assert!(project.has("dist/app.lua") && !project.has("app/dist"));
        assert_eq!(project.spago(folder, run).succeeds(), "tools\nApp\n");
    }

    project.0.edit("ws/spago.yaml", "App.main", "Ap.main");
    project.spago(".", "build").fails_with(&["did you mean App?"]);
}

#[test]
fn typed_paths_start_from_the_folder_that_they_are_typed_in() {
    let project = Project::examples();
    project.write("src/Golden/mine.txt", "Base.Maybe.orElse never");
    let in_subfolder =
        |arguments: &[&str]| Ran::of(project.command(arguments).current_dir(project.path("src/Golden")));
    in_subfolder(&["-e", "Golden.MaybeChain", "--directives", "mine.txt", "--lua-output-file", "out.lua"])
        .succeeds();
    assert_holds(&read(project.path("src/Golden/out.lua")), &["orElse"]);
    assert_eq!(
        project.moonegg(&["--run", "Example.Hello.main"]).succeeds(),
        project.expected("Example.Hello")
    );
    in_subfolder(&["golden", "accept", "Example.Hello.main"]).succeeds();
    project.moonegg(&["golden", "check"]).succeeds();
}

#[test]
fn a_module_that_was_renamed_within_its_file_is_gone() {
    let project = Project::examples();
    project.edit("src/Example/Hello.purs", "module Example.Hello", "module Example.Greeting");
    let source = fs::File::options().append(true).open(project.path("src/Example/Hello.purs")).unwrap();
    source.set_modified(std::time::SystemTime::now() + std::time::Duration::from_secs(5)).unwrap();
    project.moonegg(&["--run", "Example.Hello.main"]).fails_with(&["there is no module Example.Hello"]);
}

#[test]
fn an_entry_that_is_older_than_its_dependencies_does_not_stop_spago() {
    let project = Project::examples();
    project.write("spago.yaml", workspace("    args: [-e, Example.Hello.main]\n"));
    project.edit("output/Base.IO/corefn.json", r#""print""#, r#""renamed""#);
    let ran = project.moonegg(&["-e", "Example.Hello.main"]);
    assert_holds(&ran.stderr, &["uses Base.IO.print", "no Lua file is written"]);
    ran.succeeds();
    project.moonegg(&["--entry", "Example.Hello.main"]).fails_with(&["uses Base.IO.print"]);
}

#[test]
fn outside_a_workspace_the_lack_of_main_is_an_error() {
    let project = Project::examples();
    project.moonegg(&[]).succeeds();
    project.moonegg(&["-e", "Main.main"]).fails_with(&["there is no module Main"]);
    fs::remove_file(project.path("spago.yaml")).unwrap();
    project.moonegg(&[]).fails_with(&["there is no module Main"]);
}
