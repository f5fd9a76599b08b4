local parse = moonegg.import("json_parse").parse

return {
  _jsonParser = function(fail, succeed, text)
    local value, message = parse(text)
    if value == nil then return fail(moonegg.pin(message)) end
    return succeed(moonegg.loaded(moonegg.pin(value)))
  end,
}
