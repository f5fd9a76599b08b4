//! What is known about Lua's standard library.

use super::syntax::Expr;

/// Whether the global is a library table, which can be indexed without raising.
pub fn is_library(name: &[u8]) -> bool {
    matches!(name, b"math" | b"string" | b"table" | b"os" | b"io")
}

/// Whether `callee` is a standard function that gives exactly one result.
pub fn has_one_result(callee: &Expr) -> bool {
    match callee.host_member() {
        Some((b"math", name)) => !matches!(name, b"modf" | b"frexp" | b"randomseed"),
        Some((b"string", name)) => string_function_has_one_result(name),
        Some((b"table", b"concat") | (b"os", b"time" | b"clock")) => true,
        _ => matches!(
            callee.host(),
            Some(
                b"tostring"
                    | b"tonumber"
                    | b"type"
                    | b"rawequal"
                    | b"rawget"
                    | b"setmetatable"
                    | b"getmetatable"
            )
        ),
    }
}

pub fn string_function_has_one_result(name: &[u8]) -> bool {
    matches!(name, b"format" | b"sub" | b"rep" | b"len" | b"lower" | b"upper" | b"char" | b"reverse")
}

/// Whether `callee` is a standard function that changes its first argument, and no other table.
pub fn writes_first_argument(callee: &Expr) -> bool {
    matches!(callee.host_member(), Some((b"table", b"insert" | b"remove" | b"sort")))
        || callee.host() == Some(b"rawset")
}

/// Whether `expr` is a part of the standard library that changes no table and sets no metatable.
pub fn is_harmless(expr: &Expr) -> bool {
    const NAMES: &str = "math string os io utf8 bit bit32 moonegg assert error ipairs next pairs pcall print \
                         rawequal rawget rawlen select tonumber tostring type unpack xpcall getmetatable";
    matches!(expr.host_member(), Some((b"table", b"concat" | b"unpack" | b"pack")))
        || expr.host().is_some_and(|name| NAMES.split(' ').any(|known| known.as_bytes() == name))
}
