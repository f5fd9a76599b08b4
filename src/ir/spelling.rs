//! How Lua code spells a name: `maybe'` is `maybePrime`, and `end` is `_end_`.

const KEYWORDS: [&str; 22] = [
    "and", "break", "do", "else", "elseif", "end", "false", "for", "function", "goto", "if", "in", "local",
    "nil", "not", "or", "repeat", "return", "then", "true", "until", "while",
];

/// Whether the text can be written as a name on every VM.
pub fn is_lua_name(text: &[u8]) -> bool {
    text.first().is_some_and(|first| !first.is_ascii_digit())
        && text.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && !KEYWORDS.iter().any(|keyword| keyword.as_bytes() == text)
}

/// The key of a PureScript name in a table of exports.
pub fn mangle(name: &str) -> String {
    let name = name.replace('\'', "Prime").replace('$', "_S_").replace('.', "_");
    if KEYWORDS.contains(&name.as_str()) { format!("_{name}_") } else { name }
}
