//! Damaged input gets an error or a well-formed result from each reader, and never a panic.

use std::fs;
use std::path::{Path, PathBuf};

use moonegg::directives::{DefaultPack, Sources};
use moonegg::ir::{IntModel, Program, interpret, lint, print, read};
use moonegg::optimize::{RuleSet, Settings, optimize};
use moonegg::{link, lua};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::Value as Json;
use tempfile::TempDir;

use crate::generated::for_all;
use crate::generator::{Cases, LIBRARY};

const ODD_TOKENS: &[&str] =
    &["(", ")", "()", "\"", "\\", "\n", "\0", "é", "\u{feff}", "-", ".", "...", "=", "99999999999999999999"];

/// An edit: how, where, and with what from elsewhere in the input.
type Damage = Vec<(u8, Index, Index)>;

fn damage() -> impl Strategy<Value = Damage> {
    prop::collection::vec((0..8u8, any::<Index>(), any::<Index>()), 1..4)
}

/// Mostly puts one word for another, which keeps the brackets balanced and so gets past the syntax.
fn damaged(text: &str, damage: &Damage) -> String {
    let is_word = |character: char| character.is_alphanumeric() || "._?%".contains(character);
    let mut tokens: Vec<&str> = Vec::new();
    for piece in text.split_inclusive(|character| !is_word(character)) {
        let (word, rest) = piece.split_at(piece.trim_end_matches(|character| !is_word(character)).len());
        tokens.extend([word, rest].into_iter().filter(|token| !token.is_empty()));
    }
    let words: Vec<usize> = (0..tokens.len()).filter(|&at| tokens[at].starts_with(is_word)).collect();
    for (how, place, source) in damage {
        match how {
            0 => *place.get_mut(&mut tokens) = *source.get(ODD_TOKENS),
            1 => *place.get_mut(&mut tokens) = *source.get(&tokens),
            2 => tokens[*place.get(&words)] = "",
            _ => tokens[*place.get(&words)] = tokens[*source.get(&words)],
        }
    }
    tokens.concat()
}

fn goldens() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("goldens")
}

/// Whatever passes the lint must get through every later stage, even if it is ill-typed.
fn compile(program: Program, rules: RuleSet) -> Result<(), String> {
    lint::program(&program).map_err(|error| error.to_string())?;
    let settings = Settings { rules, lint: true, ..Settings::default() };
    let optimized = optimize(program, &settings).map_err(|error| error.to_string())?.program;
    let chunk = lua::emit(&optimized, &lua::Options::default()).map_err(|error| error.to_string())?;
    lua::check(&chunk).map_err(|error| format!("{error}\n{}", print::program(&optimized)))
}

#[test]
fn damaged_ir() {
    for_all(500, (Cases::ANY, damage()), |(case, damage)| {
        let text = damaged(&print::program(&LIBRARY.with_twins(&case.program)), &damage);
        match read::program(&text) {
            Err(error) if text.get(error.span.clone()).is_none() => {
                Err(format!("{error:?} is outside the text"))
            }
            Ok(program) if lint::program(&program).is_ok() => {
                let _any_ending = interpret::run(&program, 10_000);
                compile(program, case.settings.rules).map_err(|error| format!("{error}\nfrom\n{text}"))
            }
            _ => Ok(()),
        }
    });
}

#[test]
fn damaged_rules() {
    let files = [
        include_str!("../../rules/arithmetic.rules"),
        include_str!("../../rules/boolean.rules"),
        include_str!("../../rules/arrays.rules"),
    ];
    let files = files.map(|text| text.replace("(rule ", "(rule my-")).to_vec();
    for_all(500, (select(files), damage(), Cases::ANY), |(text, damage, case)| {
        let (text, mut rules) = (damaged(&text, &damage), RuleSet::default());
        match rules.add(&text) {
            Err(error) if text.get(error.span.clone()).is_none() => {
                Err(format!("{error:?} is outside the text"))
            }
            Err(_) => Ok(()),
            Ok(_) => compile(case.program, rules).map_err(|error| format!("{error}\nwith\n{text}")),
        }
    });
}

#[test]
fn damaged_directives() {
    let text = "Main.f always\nMain.d.label never -- why\nData.Monoid.m...append arity=2\nMain.g default\n";
    let file = tempfile::NamedTempFile::new().unwrap();
    for_all(1000, damage(), move |damage| {
        fs::write(&file, damaged(text, &damage)).unwrap();
        match Sources::load(Some(file.path()), DefaultPack::Disabled) {
            Err(error) if !error.to_string().contains(file.path().to_str().unwrap()) => {
                Err(format!("the error does not name the file: {error}"))
            }
            _ => Ok(()),
        }
    });
}

/// A copy of the example project, whose files can be damaged one at a time.
struct Project(TempDir);

impl Project {
    fn new() -> Self {
        fn copy(from: &Path, to: &Path) {
            fs::create_dir_all(to).unwrap();
            for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
                match entry.file_type().unwrap().is_dir() {
                    true => copy(&entry.path(), &to.join(entry.file_name())),
                    false => drop(fs::copy(entry.path(), to.join(entry.file_name())).unwrap()),
                }
            }
        }
        let folder = TempDir::new().unwrap();
        ["output", "src"].iter().for_each(|part| copy(&goldens().join(part), &folder.path().join(part)));
        Project(folder)
    }

    /// Compiles `module` with `file` changed, if it links.
    fn compile_with(
        &self,
        module: &str,
        file: &str,
        change: impl FnOnce(&str) -> String,
    ) -> Result<(), String> {
        let path = self.0.path().join(file);
        let original = fs::read_to_string(goldens().join(file)).unwrap();
        let changed = change(&original);
        let request = link::Request {
            ps_output: self.0.path().join("output"),
            root: Default::default(),
            foreign_paths: vec![self.0.path().into()],
            entries: vec![module.parse().unwrap()],
            directives: None,
            default_directives: DefaultPack::Enabled,
            ints: IntModel::Wrap,
            positions: Default::default(),
            also: Vec::new(),
            implied: Vec::new(),
        };
        fs::write(&path, &changed).unwrap();
        let linked = link::link(&request);
        fs::write(&path, &original).unwrap();
        match linked {
            Ok(program) => {
                compile(program, RuleSet::default()).map_err(|error| format!("{error}\nfrom\n{changed}"))
            }
            Err(error) if changed == original => Err(format!("the undamaged project does not link: {error}")),
            Err(_) => Ok(()),
        }
    }
}

#[test]
fn damaged_ffi() {
    let project = Project::new();
    let modules =
        vec!["Base.IO", "Base.Ref", "Base.Arith", "Base.Array", "Base.Semigroup", "Golden.ForeignHeader"];
    for_all(500, (select(modules), damage()), move |(module, damage)| {
        project.compile_with(module, &format!("src/{}.lua", module.replace('.', "/")), |text| {
            damaged(text, &damage)
        })
    });
}

/// The JSON pointer of each part of `json`, other than source positions.
fn pointers(json: &Json, here: &str, found: &mut Vec<String>) {
    let parts: Vec<(String, &Json)> = match json {
        Json::Array(items) => {
            items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect()
        }
        Json::Object(fields) => fields.iter().map(|(key, field)| (key.clone(), field)).collect(),
        _ => Vec::new(),
    };
    for (key, part) in parts.into_iter().filter(|(key, _)| !key.starts_with("source")) {
        found.push(format!("{here}/{key}"));
        pointers(part, &format!("{here}/{key}"), found);
    }
}

/// Mostly puts a part in the place of another with the same key, so that the result still decodes.
fn damaged_json(text: &str, damage: &Damage) -> String {
    let mut json: Json = serde_json::from_str(text).unwrap();
    for (how, place, source) in damage {
        let mut all = Vec::new();
        pointers(&json, "", &mut all);
        let place = place.get(&all).clone();
        all.retain(|other| *how == 0 || other.rsplit('/').next() == place.rsplit('/').next());
        let replacement = json.pointer(source.get::<String>(&all)).unwrap().clone();
        match json.pointer_mut(&place).unwrap() {
            Json::Array(items) if *how < 4 => drop(items.pop()),
            part => *part = replacement,
        }
    }
    json.to_string()
}

#[test]
fn damaged_corefn() {
    let project = Project::new();
    let modules =
        vec!["Base.Maybe", "Base.List", "Golden.CaseOfCase", "Golden.RecursiveDictionary", "Golden.Loop"];
    for_all(200, (select(modules), damage()), move |(module, damage)| {
        project
            .compile_with(module, &format!("output/{module}/corefn.json"), |text| damaged_json(text, &damage))
    });
}
