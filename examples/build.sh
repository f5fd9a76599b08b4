#!/bin/sh
# Builds the examples for one host into dist/HOST, from the CoreFn in output/.
set -eu
cd "$(dirname "$0")"

# Writes a file of redis/ with the compiled code after its line `-- COMPILED`.
splice() {
  file=$1
  shift
  moonegg "$@" --lua-output-file dist/compiled.lua
  sed '/-- COMPILED/r dist/compiled.lua' "redis/$file" >"dist/redis/$file"
  rm dist/compiled.lua
}

case ${1-} in
neovim)
  moonegg --target luajit --entry Todo --lua-output-file dist/neovim/lua/todo.lua
  ;;
love)
  moonegg --target luajit --entry Game.main --lua-output-file dist/love/game.lua
  cp love/*.lua dist/love
  ;;
redis)
  moonegg --entry Limit.main --lua-output-file dist/redis/limit.lua
  splice probe.lua --entry Probe
  # The library's KEYS and ARGV are two more upvalues.
  splice library.lua --entry Limit --entry Probe --max-upvalues 58
  ;;
*)
  echo "usage: $0 neovim|love|redis" >&2
  exit 1
  ;;
esac
