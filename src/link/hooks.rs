//! What a program gains by reaching certain files of the runtime, and is spared otherwise.
//!
//! With the event loop, `(application Main.main)` becomes
//!
//! ```lisp
//! (define Main.main$run (lambda () (call Moonegg.Event_loop.runMain Main.main)))
//! (application Main.main$run)
//! ```
//!
//! With the file that tells an Array from an Object, `(record)` becomes `(call Moonegg.Js_value.emptyRecord)`.

use super::selection::Selection;
use super::sequence::sequence;
use super::{Bindings, Error};
use crate::ir::{Binding, Body, Entry, Global, Piece, Prim, RawLua, Term, Value};

/// The runtime's functions that the program is to call without mentioning them.
pub struct Hooks {
    event_loop: Option<Global>,
    empty_record: Option<Global>,
}

impl Hooks {
    pub fn select(selection: &mut Selection, entry: &Entry) -> Result<Hooks, Error> {
        let event_loop = match entry {
            Entry::Application(_) => "Moonegg.Event_loop.runMain",
            Entry::Module(_) => "Moonegg.Event_loop.startModule",
        };
        Ok(Hooks {
            event_loop: selection.export_if_open(Global::new(event_loop))?,
            empty_record: selection.export_if_open(Global::new("Moonegg.Js_value.emptyRecord"))?,
        })
    }

    pub fn mark_empty_records(&self, declared: &mut Bindings) {
        let Some(make) = self.empty_record else { return };
        let marked = |value: &mut Value| {
            matches!(value, Value::Prim(Prim::Record(_), fields) if fields.is_empty())
                .then(|| Term::Call(Value::Global(make), Vec::new()))
        };
        declared
            .iter_mut()
            .filter_map(|(_, binding)| binding.term_mut())
            .for_each(|term| sequence(term, marked));
    }

    /// Adds a last binding, through which an application runs or a module says that it is one.
    pub fn start_event_loop(&self, entry: &mut Entry, bindings: &mut Bindings) {
        let Some(hook) = self.event_loop else { return };
        let (name, body) = match entry {
            Entry::Application(main) => {
                let call = Term::Call(Value::Global(hook), vec![Value::Global(*main)]);
                *main = Global::new(format!("{main}$run"));
                (*main, Body::Term(Term::value(Value::lambda(Vec::new(), call))))
            }
            Entry::Module(_) => {
                let pieces = vec![Piece::Global(hook), Piece::Source(b"()".into())];
                (
                    Global::new(format!("{hook}$call")),
                    Body::Statements(RawLua { pieces, ..RawLua::default() }),
                )
            }
        };
        bindings.push((name, Binding::new(body)));
    }
}
