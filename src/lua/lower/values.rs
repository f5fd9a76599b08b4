//! Values: variables, data and strings. A value is total, so the statements that it needs run just before it.

use super::Lowerer;
use super::code::Code;
use super::keys::key;
use crate::ir::{Body, Effect, Global, Lambda, Literal, Nil, Prim, Text, Value};
use crate::lua::ast::{Binary, CallKind, Expr, Local, Operator, Stmt, Symbol};
use crate::lua::helpers::Helper;
use crate::lua::limits::extent::Extent;
use crate::lua::options::Target;

/// The most that one primitive adds around its operands, when it is more than one operator.
pub const FORMULA: Extent = Extent { depth: 6, registers: 3 };

impl Lowerer<'_> {
    /// `around` is what the enclosing expression takes already.
    pub(super) fn value(&mut self, value: &Value, around: Extent, out: &mut Code) -> Expr {
        let expr = match value {
            Value::Var(var) => return self.variable(*var, out),
            Value::Literal(Literal::Unit) => return Expr::FALSE,
            Value::Literal(Literal::String(text)) => return key(*text),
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
                if (id as usize) < earlier && self.levels[id as usize] == self.level);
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

    pub(super) fn global(&mut self, global: Global) -> Expr {
        let value = match self.setting.facts.symbol(global) {
            Symbol::Singleton(ctor) => self.singleton(ctor),
            symbol => Expr::Symbol(symbol),
        };
        match self.setting.facts.body(global) {
            Some(Body::Lazy(_)) => {
                value.binary(Binary::Or, Expr::Symbol(Symbol::Force(global)).call(CallKind::Single, []))
            }
            Some(Body::Slot) => Expr::Slot(global),
            _ => value,
        }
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
        match prim {
            Prim::StringLt if self.setting.facts.orders_by_bytes() => self.byte_order(operands, out),
            Prim::StringLt => {
                Expr::helper(Helper::Precedes).call(CallKind::Pure, self.operands::<2>(operands, around, out))
            }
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
            Prim::StringAppend | Prim::Concat => self.append(prim, operands, around, out),
            Prim::Construct(ctor) => self.construct(ctor, operands, around, out),
            Prim::Is(ctor) => self.test(ctor, &operands[0], around, out),
            Prim::Key(ctor, index) => Expr::int(self.setting.tags.slot(ctor, index)),
            Prim::Field(ctor, index) => {
                self.read(operands, Expr::int(self.setting.tags.slot(ctor, index)), around, out)
            }
            Prim::Get(label) => self.read(operands, key(label), around, out),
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
}
