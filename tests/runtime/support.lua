-- Gives scripts the built-in runtime as the compiler emits it. `MOONEGG` is the path of the compiler.

local support = { compiler = os.getenv("MOONEGG") or "moonegg" }

local function quoted(word)
  return "'" .. word:gsub("'", "'\\''") .. "'"
end

local function shell(command)
  local status = os.execute(command)
  assert(status == true or status == 0, command)
end

-- Compiles a module that has nothing but the foreign imports `names`, and returns its exports. `package` stands
-- for the folder of its sources. The module imports those named in `imported`.
function support.import(module, names, package, imported)
  local list = "[" .. names:gsub("%S+", '"%0"'):gsub("%s+", ",") .. "]"
  local imports = (imported or ""):gsub("%.", '","'):gsub("%S+", '{"moduleName":["%0"]}'):gsub("%s+", ",")
  local corefn = ([[{"builtWith":"0.15.15","comments":[],"decls":[],"imports":[%s],"exports":%s,"foreign":%s,
    "moduleName":["%s"],"modulePath":"%s/src/Module.purs"}]]):format(
    imports, list, list, module:gsub("%.", '","'), package or "core")

  local chunk = os.tmpname()
  local output = chunk .. ".output"
  shell("mkdir -p " .. quoted(output .. "/" .. module))
  local file = assert(io.open(output .. "/" .. module .. "/corefn.json", "w"))
  file:write(corefn)
  file:close()
  shell(("%s --ps-output %s --entry %s --lua-output-file %s >/dev/null"):format(
    quoted(support.compiler), quoted(output), module, quoted(chunk)))
  local exports = dofile(chunk)
  shell("rm -r " .. quoted(chunk) .. " " .. quoted(output))
  return exports
end

-- Passed for `Just`, with false for `Nothing`.
function support.identity(x)
  return x
end

local function describe(value)
  if type(value) == "string" then return ("%q"):format(value) end
  if type(value) == "number" then return value ~= value and "NaN" or ("%.17g"):format(value) end
  if type(value) ~= "table" then return tostring(value) end
  local items = {}
  for i = 1, #value do items[i] = describe(value[i]) end
  return "{" .. table.concat(items, ", ") .. "}"
end

-- Compares arrays by their elements, and tells 0 from -0.
function support.expect(actual, expected)
  actual, expected = describe(actual), describe(expected)
  if actual ~= expected then error(("expected %s, got %s"):format(expected:sub(1, 300), actual:sub(1, 300)), 2) end
end

return support
