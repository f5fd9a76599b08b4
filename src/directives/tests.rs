use super::*;
use crate::corefn::fixture::{int, lambda, module, record};

/// The winners for `Main.<item>`, in a module with a function `f`, a record `r`, a function `g` that returns
/// a record, a value `export`, and a foreign import `ffi`.
fn resolve(item: &str, pragmas: &[&str], file: &str, pack: &str) -> Result<Vec<Directive>, Error> {
    let fields = || record(&[("x", int(1)), ("y'", int(2))]);
    let declarations =
        [("f", lambda("a", int(1))), ("r", fields()), ("g", lambda("a", fields())), ("export", int(1))];
    let module = Module::parse(Path::new("corefn.json"), module(pragmas, &declarations)).unwrap();
    let subject = |name: Text| match module.declarations.iter().find(|declaration| declaration.name == name) {
        Some(declaration) => Some(Subject::Declared(module.expression(declaration).unwrap())),
        None => (name == Text::new("ffi")).then_some(Subject::Foreign),
    };
    let header = Header::read(&module, |name| Ok::<_, Error>(subject(name)))?;
    let sources = Sources {
        file: Table::parse(Path::new("file"), file)?,
        pack: Table::parse(Path::new("pack"), pack)?,
        ..Sources::default()
    };
    let name = Name { module: module.name, item: Text::new(item) };
    Ok(sources.resolve(&header, name, subject(name.item).unwrap()))
}

fn whole(mode: Mode) -> Vec<Directive> {
    vec![Directive { accessor: Accessor::Whole, mode }]
}

fn problem(pragmas: &[&str], file: &str) -> Problem {
    match resolve("f", pragmas, file, "").unwrap_err() {
        Error::Invalid { problem, .. } => problem,
        error => panic!("{error}"),
    }
}

#[test]
fn of_each_pair_of_sources_the_stronger_wins() {
    // Strongest first.
    let prefixes = ["@inline f", "Main.f", "@inline export f", "Main.f"];
    let modes = [("never", Mode::Never), ("always", Mode::Always), ("default", Mode::Default)];
    for strong in 0..prefixes.len() {
        for weak in strong + 1..prefixes.len() {
            for (spelling, mode) in modes {
                let mut lines = [const { String::new() }; 4];
                lines[strong] = format!("{} {spelling}", prefixes[strong]);
                lines[weak] = format!("{} arity=2", prefixes[weak]);
                let [local, file, export, pack] = &lines;
                assert_eq!(resolve("f", &[local, export], file, pack).unwrap(), whole(mode), "{lines:?}");
            }
        }
    }
}

#[test]
fn precedence_is_per_accessor() {
    let field = |label, mode| Directive { accessor: Accessor::Field(Text::new(label)), mode };
    assert_eq!(
        resolve("r", &["@inline r.x never"], "Main.r.x always\nMain.r.y' arity = 3", "Main.r always")
            .unwrap(),
        [whole(Mode::Always)[0], field("x", Mode::Never), field("y'", Mode::Arity(3))]
    );
}

#[test]
fn three_dots_select_from_the_result() {
    let expected = [Directive { accessor: Accessor::ResultField(Text::new("x")), mode: Mode::Always }];
    assert_eq!(resolve("g", &["@inline g...x always"], "", "").unwrap(), expected);
    assert_eq!(resolve("g", &[], "Main.g...x always", "").unwrap(), expected);
    assert_eq!(resolve("g", &["@inline export g(..).x always"], "", "").unwrap(), expected);
    assert_eq!(resolve("g", &[], "Main.g(..).x always", "").unwrap(), expected);
}

#[test]
fn a_pragma_may_name_its_own_module_or_another() {
    assert_eq!(resolve("f", &["@inline Main.f never"], "Main.f always", "").unwrap(), whole(Mode::Never));
    assert_eq!(problem(&["@inline Main.ghost never"], ""), Problem::UnknownBinding(Text::new("ghost")));
    assert_eq!(resolve("f", &["@inline Some.Other.f(..).x never"], "", "").unwrap(), []);
}

#[test]
fn export_can_name_a_binding() {
    assert_eq!(resolve("export", &["@inline export always"], "", "").unwrap(), whole(Mode::Always));
    assert_eq!(resolve("export", &["@inline export arity = 2"], "", "").unwrap(), whole(Mode::Arity(2)));
    let overridden = resolve("export", &["@inline export export always"], "Main.export never", "");
    assert_eq!(overridden.unwrap(), whole(Mode::Never));
}

#[test]
fn the_last_pragma_wins_and_prose_is_skipped() {
    let comments = [" @inline f never", "about @inline f\r\n\t@inline f always \r\n@inlined"];
    assert_eq!(resolve("f", &comments, "", "").unwrap(), whole(Mode::Always));
}

#[test]
fn untidy_files_read_like_clean_ones() {
    let file = "\u{feff}-- notes\r\n\r\n\tMain.f\tarity\t= 2  -- why\r\nMain.r never ";
    assert_eq!(resolve("f", &[], file, "").unwrap(), whole(Mode::Arity(2)));
}

#[test]
fn what_does_not_fit_is_an_error_in_a_header_and_ignored_in_a_file() {
    let text = Text::new;
    let misfits = [
        ("f", "ghost always", Problem::UnknownBinding(text("ghost"))),
        ("f", "f.x always", Problem::NoField(text("f"), text("x"))),
        ("r", "r.z always", Problem::NoField(text("r"), text("z"))),
        ("g", "g.x always", Problem::NoField(text("g"), text("x"))),
        ("r", "r...x always", Problem::NoResultField(text("r"), text("x"))),
        ("ffi", "ffi arity=1", Problem::Foreign(text("ffi"))),
        ("ffi", "ffi.x never", Problem::Foreign(text("ffi"))),
    ];
    for (item, line, expected) in misfits {
        assert_eq!(problem(&[&format!("@inline {line}")], ""), expected);
        assert_eq!(resolve(item, &[], &format!("Main.{line}"), "").unwrap(), []);
    }
}

#[test]
fn bad_syntax_is_an_error_everywhere() {
    let mistakes = [
        ("f", Problem::MissingMode),
        ("f sometimes", Problem::Mode("sometimes".into())),
        ("f always please", Problem::Mode("always please".into())),
        ("f arity=0", Problem::Arity("0".into())),
        ("f arity=99999999999", Problem::Arity("99999999999".into())),
        ("r..x always", Problem::Target("r..x".into())),
    ];
    for (line, expected) in mistakes {
        assert_eq!(problem(&[&format!("@inline {line}")], ""), expected);
        assert_eq!(problem(&[], &format!("Main.{line}")), expected);
    }
    assert_eq!(problem(&[], "f always"), Problem::Unqualified("f".into()));
}

#[test]
fn a_file_may_name_a_target_only_once() {
    let error = resolve("f", &[], "Main.f never\n\nMain.f always", "").unwrap_err();
    assert_eq!(
        error.to_string(),
        "file:3: line 1 already has a directive for this target, in `Main.f always`"
    );
}

#[test]
fn a_lone_carriage_return_ends_a_comment() {
    let resolved = |file| resolve("f", &[], file, "").unwrap();
    assert_eq!(resolved("-- Shared.\rMain.f never\r"), resolved("Main.f never"));
    assert_eq!(resolved("Main.f never").len(), 1);
}

#[test]
fn the_pack_parses_and_can_be_switched_off() {
    let entries = PACK.lines().filter_map(grammar::entry).count();
    let loaded = |pack| Sources::load(None, pack).unwrap().pack.0.values().flatten().count();
    assert_eq!((loaded(DefaultPack::Enabled), loaded(DefaultPack::Disabled)), (entries, 0));
}
