//! Writes the rows of an FFI file for the user to fill in.
//!
//! ```lua
//! -- greet :: String -> Effect Unit
//! greet = function(a)
//!   return function()
//!     error("Main.greet is not written yet")
//!   end
//! end,
//! ```

use super::convention::Convention;
use super::signature::Signatures;
use crate::ir::{is_lua_name, mangle};

/// A row that takes the calls of the import's type, and then raises.
pub fn unwritten(module: &str, import: &str, signatures: &Signatures) -> String {
    let comment = signatures.written(import).map(|written| format!("  -- {import} :: {written}\n"));
    let heads = signatures.convention(import).unwrap_or(Convention(vec![0])).heads();
    let mut value = format!("error({})", quoted(&format!("{module}.{import} is not written yet")));
    let mut keyword = "";
    for head in heads.iter().rev() {
        value = format!("{head}\n  {keyword}{}\nend", value.replace('\n', "\n  "));
        keyword = "return ";
    }
    comment.unwrap_or_default() + &row(import, &value)
}

/// A row that stands for the same import of a built-in module.
pub fn built_in(module: &str, import: &str) -> String {
    let file = module.replace('.', "_").to_ascii_lowercase();
    row(import, &format!("moonegg.import({})[{}]", quoted(&file), quoted(import)))
}

fn row(import: &str, value: &str) -> String {
    let key = mangle(import);
    let key = if is_lua_name(key.as_bytes()) { key } else { format!("[{}]", quoted(import)) };
    format!("  {key} = {},\n", value.replace('\n', "\n  "))
}

fn quoted(text: &str) -> String {
    let escaped = text.chars().map(|character| match character {
        '"' | '\\' | '\0'..' ' => format!("\\{:03}", character as u32),
        _ => character.into(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
