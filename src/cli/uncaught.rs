//! Reporting what a program raises under `--run`. On its own, a VM says of a table only that it is not a string.

const FIELDS: &str = include_str!("../runtime/shared/fields.lua");
const DRIVER: &str = include_str!("uncaught.lua");

/// `program` with a handler around it. Its lines keep their numbers, and it sees no new name.
pub fn reporting(program: &[u8]) -> Vec<u8> {
    let after = format!(
        "\nend\nlocal fields = function()\n{FIELDS}end\nlocal run = function(...)\n{DRIVER}end\n\
         run(program, fields().withFields)\n"
    );
    [b"local program = function() ", program, after.as_bytes()].concat()
}
