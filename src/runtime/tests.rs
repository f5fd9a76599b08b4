use super::{FILES, current, module, module_for, shared};
use crate::foreign::{self, Lifting, SharedExport, Site};
use crate::ir::{Global, Text};
use crate::threads::with_deep_stack;

fn load(name: &str) -> foreign::Module {
    let module_path = format!("src/{name}.purs");
    let site = Site::new(name, &module_path);
    foreign::load(&site).unwrap()
}

#[test]
fn no_two_files_answer_to_one_name() {
    for file in current() {
        assert_eq!(shared(file.name), Some(file.text), "{}", file.name);
    }
}

#[test]
fn every_variant_says_which_modules_it_is_for() {
    for file in FILES.iter().filter(|file| file.is_variant()) {
        assert_ne!(file.suits(|_| true), file.suits(|_| false), "{}", file.name);
    }
}

#[test]
fn shared_files_emit_nothing_unless_it_is_reached() {
    with_deep_stack(|| {
        for name in current().filter(|file| !file.is_module()).map(|file| file.name) {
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
fn what_a_module_imports_chooses_the_calling_convention_of_arrays() {
    let is_curried = |name, foreign: &str, import: &str| {
        module_for(name, &[Text::new(foreign)], &[Text::new(import)]) != module(name)
    };
    assert!(is_curried("Data.Array", "range", "Prelude"));
    assert!(!is_curried("Data.Array", "rangeImpl", "Prelude"));
    assert!(is_curried("Data.Array.ST", "thaw", "Prelude"));
    assert!(!is_curried("Data.Array.ST", "thawImpl", "Prelude"));
    assert!(is_curried("Data.Array.ST.Partial", "peekImpl", "Control.Monad.ST"));
    assert!(!is_curried("Data.Array.ST.Partial", "peekImpl", "Control.Monad.ST.Uncurried"));
    assert!(is_curried("Data.Array.NonEmpty.Internal", "foldr1Impl", "Prelude"));
    assert!(!is_curried("Data.Array.NonEmpty.Internal", "foldr1Impl", "Data.Function.Uncurried"));
}
