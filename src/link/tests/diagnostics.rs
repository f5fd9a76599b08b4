use miette::Diagnostic;

use super::*;
use crate::corefn::fixture::{int, var};
use crate::ir::Entry;

fn help(error: &Error) -> String {
    error.help().unwrap().to_string()
}

#[test]
fn an_entry_is_a_module_or_a_binding() {
    assert_eq!("A.B".parse::<EntryName>().unwrap(), EntryName::Module(Text::new("A.B")));
    let name = Name { module: Text::new("A.B"), item: Text::new("main'") };
    assert_eq!("A.B.main'".parse::<EntryName>().unwrap(), EntryName::Application(name));
    for invalid in ["", "main", "A.", "A..b", "a.b", "../A.b", "A.b c"] {
        assert!(invalid.parse::<EntryName>().is_err(), "{invalid}");
    }
}

#[test]
fn an_unknown_entry_gets_the_nearest_names() {
    let folder = project(&[("main", int(1)), ("zebra", int(2))]);
    assert!(help(&link(&request(&folder, "Main.mian")).unwrap_err()).starts_with("did you mean Main.main?"));
    assert!(help(&link(&request(&folder, "Mian.main")).unwrap_err()).starts_with("did you mean Main?"));
}

#[test]
fn a_folder_without_corefn_is_told_from_a_missing_one() {
    let folder = project(&[]);
    fs::remove_file(folder.path().join("Main/corefn.json")).unwrap();
    for entry in ["Main.main", "Other.main"] {
        assert!(matches!(link(&request(&folder, entry)), Err(Error::NoCoreFn { .. })));
    }
    let request = request(&folder, "Main.main");
    drop(folder);
    assert!(matches!(link(&request), Err(Error::NoOutput { .. })));
}

#[test]
fn a_dangling_name_matters_only_if_it_is_reached() {
    let folder = project(&[("main", int(1)), ("broken", var("Main.gone"))]);
    assert_eq!(names(&link(&request(&folder, "Main.main")).unwrap()), ["Main.main"]);
    let error = link(&request(&folder, "Main.broken")).unwrap_err();
    assert!(error.to_string().starts_with("Main.broken uses Main.gone"), "{error}");
}

#[test]
fn further_roots_are_linked_if_they_exist() {
    let folder = project(&[("main", int(1)), ("extra", int(2))]);
    let also = ["Main.extra", "Main.gone", "Gone.extra"].map(Global::new).into();
    let program = link(&Request { also, ..request(&folder, "Main.main") }).unwrap();
    assert_eq!(names(&program), ["Main.main", "Main.extra"]);
}

#[test]
fn export_keys_are_mangled_and_must_differ() {
    let program = link(&request(&project(&[("a'", int(1)), ("end", int(2))]), "Main")).unwrap();
    let export = |key, global| (Text::new(key), Global::new(global));
    assert_eq!(program.entry, Entry::Module(vec![export("aPrime", "Main.a'"), export("_end_", "Main.end")]));

    let colliding = project(&[("a'", int(1)), ("aPrime", int(2))]);
    assert!(matches!(link(&request(&colliding, "Main")), Err(Error::ExportCollision { .. })));
}
