//! Finds the operation that a message is about, on a line that has several. Lua gives no columns, but it names the
//! value at fault, or at least the kind of operation.

use memchr::memmem;

/// Words of Lua's messages, and the text of the operations that they may be about.
const OPERATIONS: &[(&str, &[&str])] = &[
    ("arithmetic", &[" * ", " / ", " + ", " - ", " % ", " // ", " ^ "]),
    ("compare", &[" < ", " <= ", " > ", " >= "]),
    ("concatenate", &[" .. "]),
    ("index", &["]", "."]),
];

/// A column of `code` that belongs to the operation. `message` is an error, or the traceback's line for a callee.
pub fn column(code: &[u8], message: &[u8]) -> Option<usize> {
    // The callee of `t.f(x)` may be reported as `module.f`.
    let name =
        message.split(|&byte| byte == b'\'').nth(1).and_then(|name| name.rsplit(|&byte| byte == b'.').next());
    let has = |word: &str| memmem::find(message, word.as_bytes()).is_some();
    let signs =
        OPERATIONS.iter().find(|(word, _)| has("attempt to") && has(word)).map_or(&[][..], |entry| entry.1);
    let uses: Vec<usize> =
        name.filter(|name| !name.is_empty()).map(|name| uses_of(name, code)).unwrap_or_default();
    let stands_by_sign = |&start: &usize| {
        let after = &code[start + name.map_or(0, <[u8]>::len)..];
        signs
            .iter()
            .any(|sign| after.starts_with(sign.as_bytes()) || code[..start].ends_with(sign.as_bytes()))
    };
    let by_name = uses.iter().copied().find(stands_by_sign).or(uses.first().copied());
    by_name.or_else(|| signs.iter().find_map(|sign| memmem::find(code, sign.as_bytes())))
}

fn uses_of(name: &[u8], code: &[u8]) -> Vec<usize> {
    let is_in_name =
        |byte: Option<&u8>| byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    let is_use = |&start: &usize| {
        let (before, after) = (&code[..start], &code[start + name.len()..]);
        !is_in_name(before.last()) && !is_in_name(after.first()) && !after.starts_with(b" = ")
    };
    memmem::find_iter(code, name).filter(is_use).collect()
}
