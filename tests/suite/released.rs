//! What users stored with a released version still opens, and means what it did. `tests/released` holds the files.

use crate::support::{Project, Vm, assert_holds, names_in, read, repository};

fn stored(name: &str) -> String {
    repository("tests/released").join(name).display().to_string()
}

#[test]
fn a_rule_file_is_still_sound_and_its_rule_about_a_call_fires() {
    let (project, rules) = (Project::examples(), stored("stored.rules"));
    assert_holds(&project.moonegg(&["rules", "check", &rules]).succeeds(), &["8 passed"]);
    project.check_programs(&project.programs(), &["--rules", &rules], &[Vm::Lua51]);
    // The loop's limit is gone with the loop.
    assert_holds(&project.build("Golden.Loop.main", &[]).lua(), &["1000000"]);
    assert!(!project.build("Golden.Loop.main", &["--rules", &rules]).lua().contains("1000000"));
}

#[test]
fn a_directives_file_still_overrides_what_a_library_asks() {
    let (project, entry) = (Project::examples(), "Golden.DirectivesFile.main");
    project.write("directives.txt", "");
    assert_holds(&project.build(entry, &[]).lua(), &["toFeet", "toPounds"]);
    project.write("directives.txt", read(stored("directives.txt")));
    let lua = project.build(entry, &[]).lua();
    assert!(!lua.contains("toFeet") && !lua.contains("toPounds"), "{lua}");
}

#[test]
fn ir_files_still_compile_to_programs_that_print_the_same() {
    let project = Project::examples();
    for (file, program) in [
        ("Golden.RecursiveDictionary.ir", "Golden.RecursiveDictionary"),
        ("golden/Golden.DirectiveNever.main.ir", "Golden.DirectiveNever"),
        ("golden/Golden.ForeignHeader.main.ir", "Golden.ForeignHeader"),
    ] {
        project.write("main.lua", project.moonegg(&["opt", &stored(file), "--emit", "lua"]).succeeds());
        assert_eq!(project.moonegg(&["lua", "main.lua"]).succeeds(), project.expected(program));
    }
}

#[test]
fn goldens_are_still_compared_by_binding_and_keep_their_stdout() {
    let project = Project::examples();
    let names = names_in(&repository("tests/released/golden"), "");
    for name in names.iter().map(|name| format!("golden/{name}")) {
        project.write(&name, read(stored(&name)));
    }
    let report = project.moonegg(&["golden", "check"]).stdout;
    let rows = report.lines().filter(|line| line.starts_with("Golden."));
    let stdouts: Vec<_> = rows.map(|row| row.split_whitespace().nth(2)).collect();
    assert_eq!(stdouts, [Some("same"); 3], "{report}");
    assert!(!report.contains("DirectiveNever.limit,"), "a constant has not changed:\n{report}");
    assert!(!project.moonegg(&["golden", "accept"]).succeeds().contains(".stdout"));
    project.moonegg(&["golden", "check"]).succeeds();
}
