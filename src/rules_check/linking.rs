//! Links the program that a rule is tested in.

use indexmap::IndexSet;

use super::project::{named_by, source_name};
use super::typing::{self, Schemes};
use crate::Options;
use crate::corefn::Name;
use crate::ir::{Binding, Body, Entry, Global, Op, Piece, Program, Term, Text, Value, read};
use crate::link::{self, EntryName, Request};
use crate::optimize::PatternRule;

/// Links what `rule` names, and the exports of every module that this reaches: they make values, and instances.
/// The program's entry lists those exports. A rule that names nothing needs no program.
pub fn link(rule: &PatternRule, options: &Options) -> Result<Option<Program>, link::Error> {
    let named: IndexSet<Global> = named_by(rule).into_iter().collect();
    let Some(first) = named.iter().find_map(|&global| source_name(global)) else { return Ok(None) };
    let request = options.link_request(EntryName::Application(first));
    let declaration = |global| link::declaration_of(global, &request).map_or(global, Name::global);
    let declared: Vec<Global> = named.iter().copied().map(declaration).collect();
    let entries =
        declared.iter().filter_map(|&global| source_name(global)).take(1).map(EntryName::Application);
    let request = Request { entries: entries.collect(), ..request };
    let link_with = |exports: &[Global]| {
        link::link_for_interpreter(&Request { also: [&declared, exports].concat(), ..request.clone() })
    };

    let needed = link_with(&[])?;
    let declaring = needed.bindings.keys().filter_map(|&global| Some(source_name(global)?.module));
    let modules: IndexSet<Text> =
        declaring.chain(needed.data_types().iter().map(|data| data.module)).collect();
    let exports_of = |module| link::exports_of(module, &request).into_iter().map(Name::global).collect();
    let mut exports: Vec<Vec<Global>> = modules.into_iter().map(exports_of).collect();
    let instances = typing::replacements(rule, &Schemes::new(&needed)).into_iter().flatten();
    exports.extend(instances.map(|(_, instance)| vec![instance]));
    // A module may export something whose FFI is missing, which the rule does not need.
    let mut program = link_with(&exports.concat()).or_else(|_| {
        let linkable: Vec<_> = exports.iter().filter(|module| link_with(module).is_ok()).cloned().collect();
        link_with(&linkable.concat())
    })?;

    program.entry = Entry::Module(exports.concat().into_iter().map(|global| (global.0, global)).collect());
    for (&alias, &declared) in named.iter().zip(&declared).filter(|(alias, declared)| alias != declared) {
        program.bindings.insert(alias, Binding::new(Body::Term(Term::value(Value::Global(declared)))));
    }
    replace_lua(&mut program);
    Ok(Some(program))
}

/// Puts IR in place of the Lua that has a stand-in, or that only names a function such as `math.sqrt`.
fn replace_lua(program: &mut Program) {
    let stand_ins = read::program(include_str!("stand_ins.ir")).expect("it is well formed").bindings;
    for (name, binding) in &mut program.bindings {
        let Body::Lua(raw) = &binding.body else { continue };
        if let Some(stand_in) = stand_ins.get(name) {
            binding.body = stand_in.body.clone();
        } else if let [Piece::Source(source)] = &raw.pieces[..]
            && source.strip_prefix(b"math.").is_some_and(|name| name.iter().all(u8::is_ascii_alphanumeric))
        {
            binding.body = Body::Term(Term::Op(Op::Host(Text::new(source)), Vec::new()));
        }
    }
}
