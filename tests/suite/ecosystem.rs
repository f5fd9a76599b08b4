//! The wider packages: Aff, JSON, dates, files and test suites. `programs` runs the corpus's `Eco.*` as they are.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{BINARY, Build, Project, Ran, Vm, assert_holds, check_all, names_in, read, repository};

/// Modules, each with the names of its foreign imports.
type Imports<'a> = &'a [(&'a str, &'a str)];

/// Builds modules that have nothing but foreign imports, as one file.
fn try_build(imports: Imports, ffi: Option<&str>) -> Result<Build, String> {
    let project = Project::examples();
    let mut flags = vec!["--lint-ir"];
    for &(module, names) in imports {
        let names: Vec<&str> = names.split_whitespace().collect();
        let corefn = json!({
            "builtWith": "0.15.15", "comments": [], "decls": [], "imports": [], "exports": names, "foreign": names,
            "moduleName": module.split('.').collect::<Vec<_>>(), "modulePath": format!("lib/src/{module}.purs"),
        });
        project.write(&format!("output/{module}/corefn.json"), corefn.to_string());
        project.write(&format!("lib/src/{module}.purs"), "");
        flags.extend(["--entry", module]);
    }
    if let Some(ffi) = ffi {
        project.write(&format!("lib/src/{}.lua", imports[0].0), ffi);
    }
    project.try_build(imports[0].0, &flags)
}

/// Runs a script of `tests/ecosystem/` on every VM, with the build as its argument.
fn passes(script: &str, imports: Imports, ffi: Option<&str>) {
    let build = try_build(imports, ffi).unwrap_or_else(|error| panic!("{error}"));
    let script = repository(&format!("tests/ecosystem/{script}.lua"));
    check_all(&Vm::ALL, |vm| {
        let ran = vm.run_with(&script, &[&build.file()]);
        ran.map(Ran::result).transpose().map(drop).map_err(|error| format!("{vm:?}: {error}"))
    });
}

#[test]
fn objects_keep_their_order_and_stay_plain_tables() {
    let imports = [
        ("Foreign.Object", "empty keys _copyST _fmapObject"),
        ("Foreign.Object.ST", "new poke delete"),
        ("Foreign", "tagOf"),
    ];
    passes("objects", &imports, None);
}

#[test]
fn json_of_any_depth_and_length_is_safe() {
    let imports = [("Data.Argonaut.Parser", "_jsonParser"), ("Data.Argonaut.Core", "stringify _compare")];
    passes("json", &imports, None);
}

#[test]
fn a_host_can_drive_the_timers() {
    let imports = [
        ("Game", "useHost"),
        ("Effect.Timer", "setTimeoutImpl setIntervalImpl clearTimeoutImpl"),
        ("Node.Process", "nextTickImpl"),
    ];
    let ffi = "local useHost = moonegg.import(\"event_loop\").useHost\nreturn { useHost = useHost }";
    passes("event_loop", &imports, Some(ffi));
}

#[test]
fn forks_and_races_nest_deeply() {
    let names = "_pure _bind _map _fork _liftEffect _makeFiber _sequential _parAffAlt makeAff";
    passes("aff", &[("Effect.Aff", names)], None);
}

#[test]
fn a_name_stays_text_whatever_is_in_it() {
    let names = "mkdirSyncImpl mkdtempImpl readdirSyncImpl writeFileSyncImpl readFileSyncImpl statSyncImpl \
                 lstatSyncImpl symlinkSyncImpl linkSyncImpl readlinkSyncImpl realpathSyncImpl copyFileImpl \
                 truncateSyncImpl chmodSyncImpl utimesSyncImpl rmSyncImpl rmdirSyncImpl unlinkSyncImpl \
                 existsSyncImpl openSyncImpl closeSyncImpl";
    passes("files", &[("Node.FS.Sync", names), ("Node.Process", "chdirImpl cwd")], None);
}

#[test]
fn streams_flow_pause_and_end() {
    let stream = "newPassThrough readableFromStrImpl setEncodingImpl writeStringImpl writeImpl endImpl readImpl \
                  readSizeImpl pipelineImpl destroyErrorImpl";
    let imports = [
        ("Node.Stream", stream),
        ("Data.Nullable", "null"),
        ("Node.EventEmitter", "new unsafeOn unsafeOnce unsafeOff unsafePrependListener unsafeEmitFn"),
        ("Node.Buffer.Immutable", "fromArray toStringImpl"),
    ];
    passes("streams", &imports, None);
}

#[test]
fn local_dates_follow_the_time_zone() {
    let build = try_build(&[("Data.JSDate", "parse dateMethod")], None).unwrap();
    let script = build.file().with_file_name("zone.lua");
    let source = r#"local m = dofile(arg[1])
        for _, text in ipairs({ "2021-03-14T02:30", "2021-11-07T01:30", "7 March 2021 10:00:05 PM" }) do
          print(m.dateMethod("toISOString", m.parse(text)()), m.dateMethod("toString", m.parse(text)()):sub(17, 33))
        end"#;
    fs::write(&script, source).unwrap();
    let mut command = std::process::Command::new(BINARY);
    command.arg("lua").arg(script).arg(build.file()).env("TZ", "EST5EDT,M3.2.0,M11.1.0");
    let expected = "2021-03-14T07:30:00.000Z\t03:30:00 GMT-0400\n2021-11-07T05:30:00.000Z\t01:30:00 GMT-0400\n\
                    2021-03-08T03:00:05.000Z\t22:00:05 GMT-0500\n";
    assert_eq!(Ran::of(&mut command).succeeds(), expected);
}

#[test]
fn an_import_that_is_left_out_is_an_error_only_where_it_is_reached() {
    assert!(try_build(&[("Node.Process", "argv")], None).is_ok());
    let error = try_build(&[("Node.Process", "argv sendImpl")], None).err().unwrap();
    assert_holds(&error, &["leaves out", "sendImpl"]);
}

#[test]
fn applications_never_wait_inside_a_host() {
    let Some(corpus) = Project::corpus() else { return };
    let programs = ["Eco.Timers", "Eco.AffAsync", "Eco.AffParallel"].map(String::from);
    for host in ["neovim", "frames"] {
        let host = repository(&format!("tests/ecosystem/{host}.lua"));
        corpus.check_programs_in(&programs, &[], &Vm::MAIN, |_| Some(host.clone()));
    }
}

#[test]
fn the_embedded_lua_has_a_clock_and_can_exit_from_a_fiber() {
    let Some(corpus) = Project::corpus() else { return };
    let clock = corpus.build("Eco.Clock.main", &[]);
    let folder = TempDir::new().unwrap();
    let mut without_shell = corpus.command(&["lua"]);
    without_shell.arg(clock.file()).env("PATH", folder.path());
    assert_eq!(Ran::of(&mut without_shell).succeeds(), corpus.expected("Eco.Clock"));

    let captured = moonegg::lua::capture(corpus.build("Eco.ProcessExit.main", &[]).lua().as_bytes()).unwrap();
    assert_eq!(captured.stdout, corpus.expected("Eco.ProcessExit").as_bytes());
    assert_eq!(captured.failure.as_deref(), Some("exit status 7"));
}

#[test]
fn the_manual_names_every_package() {
    let manual = read(repository("docs/runtime.md"));
    let table: String = manual.lines().filter(|line| line.starts_with("| ")).collect();
    let words: Vec<&str> = table.split([' ', ',', '|']).collect();
    let folders = names_in(&repository("src/runtime"), "");
    for package in folders.iter().filter(|name| !name.ends_with(".rs") && *name != "shared") {
        assert!(words.contains(&package.as_str()), "{package}");
    }
}

#[test]
fn unsafe_ref_eq_tells_equal_literals_apart() {
    let project = Project::examples();
    let write = |name: &str, item: &str, foreign: &[&str], decls: Value| {
        let corefn = json!({
            "builtWith": "0.15.15", "comments": [], "decls": decls, "exports": [item], "foreign": foreign, "imports": [],
            "moduleName": name.split('.').collect::<Vec<_>>(), "modulePath": format!("src/{name}.purs"),
        });
        project.write(&format!("output/{name}/corefn.json"), corefn.to_string());
    };
    let literal = |kind: &str, value: Value| json!({ "type": "Literal", "value": { "literalType": kind, "value": value } });
    let lambda = |body: Value| json!({ "type": "Abs", "argument": "x", "body": body });
    let apply = |function: Value, argument: &Value| json!({ "type": "App", "abstraction": function, "argument": argument });
    let compare = json!({ "type": "Var", "value": { "identifier": "reallyUnsafeRefEq", "moduleName": ["Unsafe", "Reference"] } });
    let one = literal("IntLiteral", json!(1));
    let values = [
        literal("ArrayLiteral", json!([one])),
        literal("ObjectLiteral", json!([["a", one]])),
        lambda(one.clone()),
        one,
    ];
    let results = values.map(|value| apply(apply(compare.clone(), &value), &value));
    write("Unsafe.Reference", "reallyUnsafeRefEq", &["reallyUnsafeRefEq"], json!([]));
    write(
        "Main",
        "main",
        &[],
        json!([{ "identifier": "main", "expression": lambda(literal("ArrayLiteral", json!(results))) }]),
    );
    assert_eq!(
        project.build("Main.main", &[]).use_from_lua("print(unpack(m))"),
        "false\tfalse\tfalse\ttrue\n"
    );
}
