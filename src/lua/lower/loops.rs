//! Loops. One that counts up or down to a fixed bound is a numeric `for`, and any other is a `while`.
//!
//! ```lisp
//! (loop (k (i 0) (sum 0)) (if (int.lt i n) (jump k (int.add i 1) (int.add sum i)) sum))
//! ```
//! ```lua
//! local sum = 0
//! for i = 0, n - 1 do sum = sum + i end
//! return sum
//! ```

use super::code::Code;
use super::numbers::plus;
use super::usage::Step;
use super::{Context, Destination, Home, Lowerer};
use crate::ir::{Label, Literal, Prim, Term, Value, Var};
use crate::lua::ast::{Exit, Expr, Local, Stmt};
use crate::lua::limits::extent::Extent;

/// A loop that runs `body` while parameter number `index` has not passed `bound + offset`.
struct Counted<'t> {
    index: usize,
    bound: &'t Value,
    offset: i64,
    step: Value,
    body: &'t Term,
    after: &'t Term,
}

impl Lowerer<'_> {
    pub(super) fn looping(&mut self, term: &Term, context: Context, out: &mut Code) {
        let &Term::Loop(label, ref params, ref initial, ref body) = term else {
            unreachable!("it is a loop")
        };
        let counted = (strided(term).or_else(|| self.counted(label, params, body)))
            .filter(|counted| self.fits_a_for(params[counted.index], counted.body));
        let counter = counted.as_ref().map(|counted| counted.index);
        let mut carriers = Vec::new();
        for (index, (&param, value)) in params.iter().zip(initial).enumerate() {
            let used = self.usage.var(param);
            let carrier = (used.count > 0 && counter != Some(index)).then(|| self.carrier(param, value, out));
            carriers.push(carrier.filter(|_| used.varies));
        }
        let (again, end) = (self.exit(), self.exit());
        self.labels.insert(label, Destination { params: carriers, exit: again });

        let Some(counted) = counted else {
            let mut code = Code::default();
            let body = self.iteration(label, params, body, context.next.map(|next| (next, end)), context);
            let body = code.nest(body);
            code.finish(Stmt::While(Expr::TRUE, body));
            return self.label(end, code, out);
        };

        let first = self.value(&initial[counted.index], Extent::in_list(0), out);
        let last = plus(self.value(counted.bound, Extent::in_list(1), out), counted.offset);
        let step = self.value(&counted.step, Extent::in_list(2), out);
        let mut after = self.code(counted.after, context);
        // A search that finds nothing can assign its default first, so that `break` skips nothing.
        let assigns_default = matches!(counted.after, Term::Values(_)) && after.iter().all(assigns_constant);
        if assigns_default {
            out.append(std::mem::take(&mut after));
        }
        let shortcut = context.next.filter(|_| after.is_empty()).map(|next| (next, end));
        let counter = self.binder(params[counted.index]);
        let body = self.iteration(label, params, counted.body, shortcut, context);
        let mut code = Code::default();
        let body = code.nest(body);
        code.push(Stmt::For(counter, vec![first, last, step], body));
        self.label(end, code, out);
        out.append(after);
    }

    /// The local that holds a parameter. It takes over that of a variable with no other use.
    fn carrier(&mut self, param: Var, initial: &Value, out: &mut Code) -> Local {
        let spare = match initial {
            Value::Var(var) => Some((self.usage.var(*var), self.homes[var.id as usize])),
            _ => None,
        };
        let local = match spare {
            Some((used, Home::Local(local))) if used.count == 1 && !used.repeated && !used.is_loop_param => {
                self.locals[local].name = param.name.or(self.locals[local].name);
                local
            }
            _ => self.fresh_copy(param.name, initial, out),
        };
        self.homes[param.id as usize] = Home::Local(local);
        local
    }

    /// One pass through a loop. Jumps to the first exit of `shortcut` go to its second.
    fn iteration(
        &mut self,
        label: Label,
        params: &[Var],
        body: &Term,
        shortcut: Option<(Exit, Exit)>,
        context: Context,
    ) -> Code {
        let Destination { params: carriers, exit: again } = self.labels[&label].clone();
        let mut code = Code::default();
        for (&param, carrier) in params.iter().zip(carriers) {
            if let Some(carrier) = carrier.filter(|_| self.usage.var(param).captured) {
                let current = self.mention(carrier);
                code.push(Stmt::Local(vec![self.binder(param)], vec![current]));
            }
        }
        self.loops += 1;
        shortcut.into_iter().for_each(|(next, end)| self.state(next).shortcut = Some(end));
        let body = self.code(body, Context { next: Some(again), ..context });
        shortcut.into_iter().for_each(|(next, _)| self.state(next).shortcut = None);
        self.loops -= 1;
        self.label(again, body, &mut code);
        code
    }

    fn counted<'t>(&self, label: Label, params: &[Var], body: &'t Term) -> Option<Counted<'t>> {
        let Term::If(condition, yes, no) = body else { return None };
        let (mut condition, mut yes, mut no) = (condition, &**yes, &**no);
        while let Value::Prim(Prim::Not, operands) = condition {
            (condition, yes, no) = (&operands[0], no, yes);
        }
        let Value::Prim(test @ (Prim::IntLt | Prim::IntLe | Prim::Le), sides) = condition else {
            return None;
        };

        let mut jumps = Vec::new();
        collect_jumps(yes, label, &mut jumps);
        // The loop goes on while `low < high`, or `low <= high`.
        let (body, after, low, high, strict) = if !jumps.is_empty() {
            (yes, no, &sides[0], &sides[1], *test == Prim::IntLt)
        } else if *test != Prim::Le {
            collect_jumps(no, label, &mut jumps);
            (no, yes, &sides[1], &sides[0], *test == Prim::IntLe)
        } else {
            return None;
        };
        if jumps.len() != self.usage.jumps(label) as usize {
            return None;
        }

        [(low, high, 1), (high, low, -1)].into_iter().find_map(|(counter, bound, direction)| {
            let index =
                params.iter().position(|param| matches!(counter, Value::Var(var) if var.id == param.id))?;
            let counter = params[index];
            let steps: Vec<Step> =
                jumps.iter().map(|jump| self.usage.step(&jump[index])).collect::<Option<_>>()?;
            let step = steps.first()?.by;
            // Short of a bound that is an Int, a step of one cannot overflow.
            let is_exact = |each: &Step| !each.wraps || (strict && step == direction);
            let is_regular =
                steps.iter().all(|each| each.from == counter.id && each.by == step && is_exact(each));
            let mut is_fixed = true;
            bound.walk(&mut |value| is_fixed &= !self.is_varying(value, params));
            let fits = is_regular && is_fixed && step.signum() == direction;
            fits.then_some(Counted {
                index,
                bound,
                offset: if strict { -direction } else { 0 },
                step: Value::Literal(Literal::Int(step)),
                body,
                after,
            })
        })
    }

    /// A `for` takes more locals than a `while`, and its counter is gone when it ends.
    fn fits_a_for(&self, counter: Var, body: &Term) -> bool {
        let mut mentions = 1;
        body.walk_values(&mut |value| {
            mentions += u32::from(matches!(value, Value::Var(var) if var.id == counter.id))
        });
        self.loops < self.setting.limits.nested_loops() && mentions == self.usage.var(counter).count
    }

    fn is_varying(&self, value: &Value, params: &[Var]) -> bool {
        matches!(value, Value::Var(var) if self.usage.var(*var).varies && params.iter().any(|param| param.id == var.id))
    }
}

fn strided(term: &Term) -> Option<Counted<'_>> {
    let stride = term.stride()?;
    let Some(Term::If(_, body, after)) = term.children().next() else { return None };
    Some(Counted { index: stride.index, bound: stride.last, offset: 0, step: stride.by.clone(), body, after })
}

fn collect_jumps<'t>(term: &'t Term, label: Label, jumps: &mut Vec<&'t [Value]>) {
    match term {
        Term::Jump(target, arguments) if *target == label => jumps.push(arguments),
        Term::LetValues(_, _, rest) => collect_jumps(rest, label, jumps),
        _ => term.children().for_each(|child| collect_jumps(child, label, jumps)),
    }
}

fn assigns_constant(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Assign(1, exprs) if matches!(exprs[1], Expr::Literal(_) | Expr::Symbol(_)))
}
