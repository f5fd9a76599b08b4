--: Golden.DirectiveNever.limit
local Golden_DirectiveNever_limit = 50
--: Golden.DirectiveNever.digits
local function Golden_DirectiveNever_digits(n) return "#" .. string.format("%d", n) end
--: Golden.DirectiveNever.render
local Golden_DirectiveNever_render = Golden_DirectiveNever_digits
--: Golden.DirectiveNever.verbose
local Golden_DirectiveNever_verbose = { level = 0, suffix = "!" }
--: Golden.DirectiveNever.bump
local function Golden_DirectiveNever_bump(n) return n + 1 end
--: Golden.DirectiveNever.greet
local function Golden_DirectiveNever_greet(b) return "hello, " .. b end
--: Golden.DirectiveNever.main
local function Golden_DirectiveNever_main()
  local items = { 6, 70 }
  for i = 1, #items do
    local b = Golden_DirectiveNever_bump(items[i])
    local v = b
    if not (b < Golden_DirectiveNever_limit) then v = Golden_DirectiveNever_limit end
    local a = Golden_DirectiveNever_greet(Golden_DirectiveNever_render(v))
    print(a .. Golden_DirectiveNever_verbose.suffix)
  end
end
--:
return Golden_DirectiveNever_main()
