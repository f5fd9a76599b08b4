-- The runtime and the benchmark scripts run on every VM, so they may name any version's standard library.
std = "max"
max_line_length = 120
include_files = { "src/**/*.lua", "bench/**/*.lua", "tests/runtime/*.lua", "tests/ecosystem/*.lua", ".luacheckrc" }

files["src/runtime"] = { read_globals = { "moonegg" } }
