use std::path::Path;

use super::{CURRIED, MODULES, SHARED, module_in};
use crate::foreign::{self, Lifting, SharedExport, Site};
use crate::ir::Global;
use crate::threads::with_deep_stack;

fn load(name: &str) -> foreign::Module {
    let module_path = format!("src/{name}.purs");
    let site = Site {
        module: name,
        module_path: &module_path,
        foreign_path: Path::new("."),
        lifting: Lifting::default(),
    };
    foreign::load(&site).unwrap()
}

#[test]
fn every_file_is_embedded() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/runtime");
    for (folder, sources) in [("", MODULES), ("shared", SHARED), ("curried", CURRIED)] {
        let files = root.join(folder).read_dir().unwrap().map(|entry| entry.unwrap().file_name());
        let mut names: Vec<String> =
            files.filter_map(|file| Some(file.to_str()?.strip_suffix(".lua")?.to_owned())).collect();
        names.sort();
        assert_eq!(names, sources.iter().map(|(name, _)| *name).collect::<Vec<_>>());
    }
}

#[test]
fn shared_files_emit_nothing_unless_it_is_reached() {
    with_deep_stack(|| {
        for (name, _) in SHARED {
            let file = SharedExport::of(Global::new(format!("Moonegg.{name}.any"))).unwrap();
            assert_eq!(file.load(Lifting::default()).unwrap().header.required, [], "{name}");
        }
    });
}

#[test]
fn loops_with_callbacks_are_lifted() {
    let loops = [
        ("Control.Bind", "arrayBind"),
        ("Data.Array", "filterImpl partitionImpl zipWithImpl anyImpl allImpl scanlImpl findIndexImpl"),
        ("Data.Foldable", "foldlArray foldrArray"),
        ("Data.Functor", "arrayMap"),
        ("Data.String.CodeUnits", "countPrefix"),
        ("Effect", "forE foreachE whileE untilE"),
    ];
    with_deep_stack(|| {
        for (name, imports) in loops {
            let file = load(name);
            for import in imports.split(' ') {
                assert!(file.export(import).unwrap().binding.function().is_some(), "{name}.{import}");
            }
        }
    });
}

#[test]
fn the_version_of_arrays_chooses_the_calling_convention() {
    let is_curried = |package| module_in(package, "Data.Array") == Some(CURRIED[0].1);
    for package in ["arrays-7.2.0", "arrays-6.0.1", "v7.1.0"] {
        assert!(is_curried(package), "{package}");
    }
    for package in ["arrays-7.2.1", "arrays-7.10.0", "v7.3.0", "purescript-arrays"] {
        assert!(!is_curried(package), "{package}");
    }
}
