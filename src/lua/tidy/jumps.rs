//! Spells each jump in the target's syntax. A jump to the end of the innermost loop is `break`. Without `goto`,
//! any other labelled block is a loop that runs once, and a jump out of several loops sets a variable.
//!
//! ```lua
//! repeat
//!   local exit = 0
//!   for i = 1, n do if found(i) then exit = 1 break end end
//!   if exit == 1 then break end
//!   missing()
//! until true
//! ```

use crate::ir::Text;
use crate::lua::ast::{Binary, Block, Exit, Expr, Local, Locals, Stmt};
use crate::lua::options::Target;

pub fn resolve(body: Block, target: Target, locals: &mut Locals) -> Block {
    Resolver { has_goto: target != Target::Portable, locals, loops: Vec::new() }.block(body)
}

struct Resolver<'a> {
    has_goto: bool,
    locals: &'a mut Locals,
    loops: Vec<Breakable>,
}

struct Breakable {
    end: Option<Exit>,
    /// The variable that says which of `beyond` a `break` is meant for.
    selector: Option<Local>,
    beyond: Vec<Exit>,
}

impl Resolver<'_> {
    fn block(&mut self, block: Block) -> Block {
        let mut out = Block::with_capacity(block.len());
        for stmt in block {
            match stmt {
                Stmt::Goto(exit) => self.goto(exit, &mut out),
                Stmt::Labelled(exit, mut body) if matches!(&body[..], [only] if only.is_loop()) => {
                    self.breakable(Some(exit), body.remove(0), &mut out);
                }
                Stmt::Labelled(exit, body) if !self.has_goto => {
                    self.breakable(Some(exit), Stmt::Once(body), &mut out)
                }
                stmt if stmt.is_loop() => self.breakable(None, stmt, &mut out),
                stmt => out.push(self.inside(stmt)),
            }
        }
        out
    }

    fn inside(&mut self, mut stmt: Stmt) -> Stmt {
        stmt.blocks_mut().for_each(|block| *block = self.block(std::mem::take(block)));
        stmt
    }

    fn breakable(&mut self, end: Option<Exit>, stmt: Stmt, out: &mut Block) {
        self.loops.push(Breakable { end, selector: None, beyond: Vec::new() });
        let stmt = self.inside(stmt);
        let Some(Breakable { selector: Some(selector), beyond, .. }) = self.loops.pop() else {
            return out.push(match end {
                Some(end) if self.has_goto && stmt.gotos(end) > 0 => Stmt::Labelled(end, vec![stmt]),
                _ => stmt,
            });
        };
        out.extend([Stmt::Local(vec![selector], vec![Expr::int(0)]), stmt]);
        for (exit, number) in beyond.into_iter().zip(1..) {
            let mut onward = Block::new();
            self.goto(exit, &mut onward);
            out.push(Stmt::If(
                self.locals.mention(selector).binary(Binary::Eq, Expr::int(number)),
                onward,
                Vec::new(),
            ));
        }
    }

    fn goto(&mut self, exit: Exit, out: &mut Block) {
        match self.loops.last_mut() {
            Some(innermost) if innermost.end == Some(exit) => {}
            Some(innermost) if !self.has_goto => {
                let selector =
                    *innermost.selector.get_or_insert_with(|| self.locals.add(Some(Text::new("exit"))));
                let index = innermost.beyond.iter().position(|&known| known == exit).unwrap_or_else(|| {
                    innermost.beyond.push(exit);
                    innermost.beyond.len() - 1
                });
                out.push(Stmt::assign(self.locals.mention(selector), Expr::int(index as i64 + 1)));
            }
            _ => return out.push(Stmt::Goto(exit)),
        }
        out.push(Stmt::Break);
    }
}
