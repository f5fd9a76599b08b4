//! The IR and the Lua of each example, as `moonegg golden` writes them. `cargo insta review` accepts a change.

use crate::support::{Project, read, repository};

#[test]
fn examples_match_their_snapshots() {
    let examples = Project::examples();
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(repository("goldens/snapshots"));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    let _bound = settings.bind_to_scope();

    for program in examples.programs() {
        let application = format!("{program}.main");
        examples.moonegg(&["golden", "accept", "--directives", "directives.txt", &application]).succeeds();
        assert_eq!(read(examples.path(&format!("golden/{application}.stdout"))), examples.expected(&program));

        // As a module, a golden keeps its exports, whose arguments are unknown and so cannot be folded away.
        let entry = if program.starts_with("Golden.") { &program } else { &application };
        examples.moonegg(&["golden", "accept", "--directives", "directives.txt", entry]).succeeds();
        for extension in ["ir", "lua"] {
            let listing = read(examples.path(&format!("golden/{entry}.{extension}")));
            insta::assert_snapshot!(format!("{program}.{extension}"), listing);
        }
    }
}
