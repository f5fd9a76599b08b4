-- L'Ecuyer's combination of two multiplicative generators (1988), which is exact in floating point. `math.random`
-- would not do: several VMs start it from a fixed seed, and seeding it would disturb the host.

local global = moonegg.import("globals").global

local first, second

-- Bytes that differ from run to run.
-- @opaque
local function noise()
  local io, os = global("io"), global("os")
  local device = io and io.open and io.open("/dev/urandom", "rb")
  local bytes = device and device:read(16)
  if device then device:close() end
  return bytes or tostring({}) .. math.random(1, 1e9) .. (os and os.time and os.time() or "")
end

-- @opaque
local function seed()
  local bytes = noise()
  first, second = 0.0, 0.0
  for i = 1, #bytes do
    first = (first * 65599 + string.byte(bytes, i)) % 2147483562
    second = (second * 92821 + string.byte(bytes, i)) % 2147483398
  end
  first, second = first + 1, second + 1
end

-- @opaque
local function draw()
  first, second = first * 40014 % 2147483563, second * 40692 % 2147483399
  return (first - second) % 2147483562
end

-- At least 0 and less than 1.
-- @opaque
local function random()
  if not first then seed() end
  return (draw() + draw() % 1048576 / 1048576) / 2147483562
end

return { random = random }
