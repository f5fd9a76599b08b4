//! Values: variables, data and strings. A value is total, so the statements that it needs run just before it.

use super::Lowerer;
use super::code::Code;
use crate::ir::{Body, Ctor, Effect, Global, Lambda, Literal, Nil, Prim, Text, Value};
use crate::lua::Target;
use crate::lua::ast::{Binary, CallKind, Expr, Local, Operator, Stmt, Symbol};
use crate::lua::helpers::Helper;
use crate::lua::limits::extent::Extent;

/// The most that one primitive adds around its operands, when it is more than one operator.
pub const FORMULA: Extent = Extent { depth: 6, registers: 3 };

/// A longer chain of `..` is computed in stages, since each operand takes a syntax level.
const LONGEST_CHAIN: usize = 24;

impl Lowerer<'_> {
    /// `around` is what the enclosing expression takes already.
    pub(super) fn value(&mut self, value: &Value, around: Extent, out: &mut Code) -> Expr {
        let expr = match value {
            Value::Var(var) => return self.variable(*var, out),
            Value::Literal(Literal::Unit) => return Expr::FALSE,
            Value::Literal(literal) => return Expr::Literal(*literal),
            Value::Global(global) => return self.global(*global),
            Value::Lambda(lambda) => {
                let function = self.lambda(lambda, out);
                return self.within(function, around, out);
            }
            Value::Prim(prim, operands) => {
                if around.plus(Extent::before(Operator::List, operands.len())).plus(FORMULA).fits() {
                    return self.prim(*prim, operands, around, out);
                }
                self.prim(*prim, operands, Extent::default(), out)
            }
        };
        let local = self.in_local(expr, out);
        self.mention(local)
    }

    pub(super) fn lambda(&mut self, lambda: &Lambda, out: &mut Code) -> Expr {
        let function = self.function(lambda);
        out.depth = out.depth.max(function.depth);
        Expr::Function(Box::new(function))
    }

    /// Lua 5.2 and 5.3 reuse a closure whose upvalues are the same as last time, so this one gets a new one.
    fn distinct(&mut self, lambda: &Lambda, around: Extent, out: &mut Code) -> Expr {
        let earlier = self.locals.count();
        let mut function = self.lambda(lambda, out);
        let mut is_new = false;
        function.walk(&mut |expr| {
            is_new |= matches!(*expr, Expr::Local(Local(id, _))
                if (id as usize) < earlier && self.owners[id as usize].level == self.functions.len());
        });
        if let Expr::Function(function) = &mut function
            && self.setting.target == Target::Portable
            && (!is_new || self.loops > 0)
        {
            let [identity, unused] = [Some(Text::new("identity")), None].map(|name| self.local(name));
            self.locals[identity].captured = true;
            out.push(Stmt::Local(vec![identity], Vec::new()));
            function.body.insert(0, Stmt::Local(vec![unused], vec![self.mention(identity)]));
        }
        self.within(function, around, out)
    }

    /// A function goes into a local if it does not fit the expression around it.
    fn within(&mut self, function: Expr, around: Extent, out: &mut Code) -> Expr {
        if around.depth == 0 || around.plus(Extent::of(&function)).fits() {
            return function;
        }
        let local = self.in_local(function, out);
        self.mention(local)
    }

    pub(super) fn global(&self, global: Global) -> Expr {
        let value = Expr::Symbol(self.setting.facts.symbol(global));
        match self.setting.facts.body(global) {
            Some(Body::Lazy(_)) => {
                value.binary(Binary::Or, Expr::Symbol(Symbol::Force(global)).call(CallKind::Single, []))
            }
            Some(Body::Slot) => Expr::Slot(global),
            _ => value,
        }
    }

    pub(super) fn tag(&mut self, ctor: Ctor) -> Expr {
        Expr::Literal(*self.tags.entry(ctor).or_insert_with(|| self.setting.tags.of_ctor(ctor)))
    }

    pub(super) fn apply(
        &mut self,
        operator: Operator,
        operands: &[Value],
        around: Extent,
        out: &mut Code,
    ) -> Expr {
        let each = operands.iter().enumerate();
        let each =
            each.map(|(index, value)| self.value(value, around.plus(Extent::before(operator, index)), out));
        Expr::Apply(operator, each.collect())
    }

    /// The operands of a formula.
    pub(super) fn operands<const N: usize>(
        &mut self,
        values: &[Value],
        around: Extent,
        out: &mut Code,
    ) -> [Expr; N] {
        std::array::from_fn(|index| self.value(&values[index], around.plus(FORMULA), out))
    }

    fn prim(&mut self, prim: Prim, operands: &[Value], around: Extent, out: &mut Code) -> Expr {
        let operator = match prim {
            Prim::Array => Operator::List,
            Prim::RecordGet => Operator::Index(Effect::None),
            Prim::Not => Operator::Not,
            _ if prim.is_conditional() => return self.conditional(prim, operands, around, out),
            Prim::Eq => Operator::Binary(Binary::Eq),
            _ => return self.formula(prim, operands, around, out),
        };
        self.apply(operator, operands, around, out)
    }

    fn formula(&mut self, prim: Prim, operands: &[Value], around: Extent, out: &mut Code) -> Expr {
        let mut call = |this: &mut Self, helper| {
            Expr::helper(helper).call(CallKind::Pure, this.operands::<2>(operands, around, out))
        };
        match prim {
            Prim::StringLt if self.setting.facts.orders_by_bytes() => self.byte_order(operands, out),
            Prim::StringLt => call(self, Helper::Precedes),
            Prim::CharCode => {
                let [character] = self.operands(operands, around, out);
                Expr::helper(Helper::CharCodes).field(character)
            }
            Prim::StringWellFormed => {
                let [text] = self.operands(operands, around, out);
                if self.setting.facts.has_surrogates() {
                    Expr::helper(Helper::WellFormed).call(CallKind::Pure, [text])
                } else {
                    text
                }
            }
            Prim::StringAppend if !self.is_plain_append(operands) => call(self, Helper::Append),
            Prim::StringAppend | Prim::Concat => self.concat(operands, around, out),
            Prim::Construct(ctor) if ctor.arity() == 0 => Expr::Symbol(Symbol::Singleton(ctor)),
            Prim::Construct(ctor) => {
                let mut table = self.apply(Operator::List, operands, around.plus(Extent::in_list(1)), out);
                if let (Expr::Apply(_, slots), false) = (&mut table, ctor.is_product()) {
                    slots.insert(0, self.tag(ctor));
                }
                table
            }
            Prim::Is(ctor) if ctor.is_product() => Expr::TRUE,
            Prim::Is(ctor) => {
                self.read(operands, Expr::int(1), around, out).binary(Binary::Eq, self.tag(ctor))
            }
            Prim::Field(ctor, index) => {
                self.read(operands, Expr::int(ctor.slot(index as usize)), around, out)
            }
            Prim::Get(label) => self.read(operands, Expr::string(label), around, out),
            Prim::Record(_)
            | Prim::Set(_)
            | Prim::Delete(_)
            | Prim::RecordHas
            | Prim::RecordSet
            | Prim::RecordDelete
            | Prim::RecordUnion => self.record(prim, operands, around, out),
            Prim::Truthy => {
                let [value] = self.operands(operands, around, out);
                value.under(Operator::Not).under(Operator::Not)
            }
            Prim::NonNil if let [Value::Lambda(lambda)] = operands => self.distinct(lambda, around, out),
            Prim::NonNil if self.setting.facts.program.nil == Nil::Unit => {
                let [value] = self.operands(operands, around, out);
                value.binary(Binary::Or, Expr::FALSE)
            }
            Prim::NonNil => {
                let [value] = self.operands(operands, Extent::default(), out);
                let value = self.in_local(value, out);
                let is_nil = self.mention(value).binary(Binary::Eq, Expr::NIL);
                let placeholder = Expr::Literal(Literal::placeholder());
                is_nil.binary(Binary::And, placeholder).binary(Binary::Or, self.mention(value))
            }
            Prim::Loaded => {
                let [value] = self.operands(operands, Extent::default(), out);
                let value = self.hold(value, out);
                let is_null = self.mention(value).binary(Binary::Eq, Expr::Literal(Literal::placeholder()));
                out.push(Stmt::If(is_null, vec![Stmt::assign(self.mention(value), Expr::NIL)], Vec::new()));
                self.mention(value)
            }
            _ => self.numeric(prim, operands, around, out),
        }
    }

    /// `and`, `or` or `select`. It becomes an `if` where an operand that may be skipped needs statements.
    fn conditional(&mut self, prim: Prim, operands: &[Value], around: Extent, out: &mut Code) -> Expr {
        let connective = if prim == Prim::Or { Binary::Or } else { Binary::And };
        let inside = around.plus(match prim {
            Prim::Select => FORMULA,
            _ => Extent::before(Operator::Binary(connective), 1),
        });
        let test = self.value(&operands[0], inside, out);
        let mut sides = Vec::new();
        for operand in &operands[1..] {
            operand.walk(&mut |value| {
                if let Value::Var(var) = value {
                    self.read_slot(*var, out);
                }
            });
            let mut code = Code::default();
            sides.push((self.value(operand, inside, &mut code), code));
        }
        if sides.iter().all(|side| side.1.is_empty()) {
            let connectives = [connective, Binary::Or].into_iter();
            return connectives
                .zip(sides)
                .fold(test, |left, (connective, side)| left.binary(connective, side.0));
        }
        let result = self.hold(test, out);
        let mut blocks = sides.into_iter().map(|(value, mut code)| {
            code.push(Stmt::assign(self.mention(result), value));
            out.nest(code)
        });
        let (yes, no) = (blocks.next().unwrap_or_default(), blocks.next().unwrap_or_default());
        let test = self.mention(result);
        out.push(Stmt::If(if prim == Prim::Or { test.under(Operator::Not) } else { test }, yes, no));
        self.mention(result)
    }

    fn read(&mut self, operands: &[Value], key: Expr, around: Extent, out: &mut Code) -> Expr {
        self.value(&operands[0], around.plus(Extent { depth: 2, registers: 0 }), out).field(key)
    }

    fn concat(&mut self, operands: &[Value], around: Extent, out: &mut Code) -> Expr {
        let mut pieces = Vec::new();
        operands.iter().for_each(|operand| self.pieces(operand, &mut pieces));
        let whole = around.plus(Extent::before(Operator::Concat, pieces.len())).fits();
        let around = if whole { around } else { Extent::default() };
        let mut chain = Vec::new();
        for piece in pieces {
            if chain.len() == LONGEST_CHAIN {
                let prefix = self.hold(Expr::Apply(Operator::Concat, std::mem::take(&mut chain)), out);
                chain.push(self.mention(prefix));
            }
            chain.push(self.value(piece, around.plus(Extent::before(Operator::Concat, chain.len())), out));
        }
        let chain = Expr::Apply(Operator::Concat, chain);
        if whole {
            return chain;
        }
        let local = self.hold(chain, out);
        self.mention(local)
    }

    fn pieces<'v>(&self, value: &'v Value, pieces: &mut Vec<&'v Value>) {
        match value {
            Value::Prim(prim @ (Prim::Concat | Prim::StringAppend), operands)
                if *prim == Prim::Concat || self.is_plain_append(operands) =>
            {
                operands.iter().for_each(|operand| self.pieces(operand, pieces));
            }
            _ => pieces.push(value),
        }
    }

    /// Whether no halves of a surrogate pair can meet between the operands.
    fn is_plain_append(&self, operands: &[Value]) -> bool {
        !self.setting.facts.has_surrogates()
            || matches!(edge(&operands[0], 1), Some(end @ [_, ..]) if !matches!(end, [.., 0xED, 0xA0..=0xAF, _]))
            || matches!(edge(&operands[1], 0), Some(start @ [_, ..]) if !matches!(start, [0xED, 0xB0..=0xFF, ..]))
    }

    /// Lua's `<` will do unless the locale has an order of its own. No code is there to change that later.
    fn byte_order(&mut self, operands: &[Value], out: &mut Code) -> Expr {
        let sides = self.operands::<2>(operands, Extent::default(), out).map(|side| self.in_local(side, out));
        let [a, b] = sides.map(|side| self.mention(side));
        let plain = a.binary(Binary::Lt, b);
        if self.setting.target == Target::Luajit {
            return plain;
        }
        let collates = || Expr::helper(Helper::Collates);
        let careful =
            Expr::helper(Helper::Precedes).call(CallKind::Pure, sides.map(|side| self.mention(side)));
        let plain = collates().under(Operator::Not).binary(Binary::And, plain);
        plain.binary(Binary::Or, collates().binary(Binary::And, careful))
    }
}

/// The literal at one side of a chain of appends.
fn edge(value: &Value, side: usize) -> Option<&'static [u8]> {
    match value {
        Value::Literal(Literal::String(text)) => Some(text.as_bytes()),
        Value::Prim(Prim::StringAppend | Prim::Concat, operands) => edge(&operands[side], side),
        _ => None,
    }
}
