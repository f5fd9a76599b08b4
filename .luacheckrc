-- The runtime and the benchmark scripts run on every VM, so they may name any version's standard library.
std = "max"
max_line_length = 120
include_files = {
  "src/**/*.lua", "bench/**/*.lua", "tests/runtime/*.lua", "tests/ecosystem/*.lua", "examples/src/**/*.lua",
  "examples/love/*.lua", "examples/redis/*.lua", ".luacheckrc",
}

files["src/runtime"] = { read_globals = { "moonegg" } }
files["examples"] = { globals = { "love", "moonegg_host", "vim" }, read_globals = { "redis", "cjson", "KEYS", "ARGV" } }
-- The code that is spliced in reads these locals.
files["examples/redis/library.lua"] = { ignore = { "231/KEYS", "231/ARGV" } }
