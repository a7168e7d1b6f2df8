-- The engine's side of gdrl's protocol. docs/plugins.md lists the params, spaces and infos.

local link = require("gdrl.link")
local machine = require("gdrl.machine")
local msgpack = require("gdrl.msgpack")

local bin = msgpack.bin
local MAX_FRAMES = 16
-- A state begins with the name of its system, and a checksum of what it holds.
local STATE_HEADER = { 11, 32 }
local AGENT, NO_REWARD = bin(string.pack("<i4", 0)), bin(string.pack("<d", 0))
local EMPTY_BATCH = { ids = bin(""), obs = { bin(""), bin("") }, rewards = bin("") }

local params, addresses, same_step, start, width, height
-- Frames since the episode began, or -1 between episodes.
local frames = -1

local function row(info)
  local pixels, now_wide, now_high = machine.pixels()
  if now_wide ~= width or now_high ~= height then
    info = info or {}
    info.pixels, info.width, info.height = bin(pixels), now_wide, now_high
    pixels = string.rep("\0", 4 * width * height)
  end
  local obs = { bin(pixels), bin(machine.peek(addresses)) }
  return { ids = AGENT, obs = obs, rewards = NO_REWARD, infos = info and { info } }
end

local function begin()
  machine.load(start)
  -- The picture of the first frame after a load is stale.
  machine.run_frame({})
  machine.run_frame({})
  frames = 0
  local batch = row({ inputs = machine.inputs, axes = machine.axes, address_mask = machine.address_mask })
  batch.began = AGENT
  return batch
end

local function act(fields)
  if frames < 0 then
    return begin()
  end
  local count = fields[2] == "" and 1 or 1 + string.unpack("<i4", fields[2])
  local format, size = "<" .. string.rep("f", #machine.inputs), 4 * #machine.inputs
  for frame = 0, count - 1 do
    machine.run_frame(fields[1] == "" and {} or { string.unpack(format, fields[1], 1 + frame * size) })
  end
  frames = frames + count
  if frames < (params.reset_after or math.huge) then
    return row()
  end
  local ending = row()
  ending.reasons, frames = bin("\1"), -1
  local batch = same_step and begin() or { ids = EMPTY_BATCH.ids, obs = EMPTY_BATCH.obs, rewards = EMPTY_BATCH.rewards }
  batch.endings = ending
  return batch
end

local function box(key, dtype, shape, low, high)
  return { key = key, kind = "box", dtype = dtype, shape = shape, low = low, high = high }
end

local function describe(autoreset)
  local policy = {
    name = "shared_policy",
    observations = {
      box("screen", "uint8", { height, width, 4 }, 0, 255),
      box("memory", "uint8", { #addresses }, 0, 255),
    },
    actions = {
      box("inputs", "float32", { MAX_FRAMES, #machine.inputs }, -1, 1),
      { key = "more_frames", kind = "discrete", choices = MAX_FRAMES },
    },
  }
  return {
    type = "spec",
    tick_rate = machine.frame_rate,
    action_repeat = msgpack.NIL,
    autoreset = autoreset,
    policies = { policy },
    agents = { { 0, 0, emu.romname() } },
  }
end

local function open(welcome)
  params, same_step = welcome.params, welcome.autoreset == "same_step"
  addresses = params.addresses and params.addresses[1] and params.addresses or { 0 }
  link.spin_usec = welcome.spin_usec
  machine.open()
  start = machine.save()
  if params.state then
    local own = machine.read_file(params.state) or ""
    if own:sub(table.unpack(STATE_HEADER)) ~= start:sub(table.unpack(STATE_HEADER)) then
      error(params.state .. " is not a state of this system, from this version of MAME.", 0)
    end
    start = own
  end
  width, height = select(2, machine.pixels())
  link.send(describe(welcome.autoreset))
end

local handlers = {}

function handlers.act(message)
  return { type = "step", batches = { act(message.actions[1]) } }
end

-- A machine has no chance of its own, so every episode has the same origin.
function handlers.reset(message)
  frames = -1
  return { type = "step", batches = { message.resting and EMPTY_BATCH or begin() }, origin = { 0 } }
end

function handlers.save()
  return { type = "state", state = bin(string.pack("<i8", frames) .. machine.save()) }
end

function handlers.load(message)
  frames = string.unpack("<i8", message.state)
  machine.load(message.state:sub(9))
  return { type = "state", state = bin("") }
end

return function()
  link.send({
    type = "hello",
    protocol = 1,
    token = os.getenv("GDRL_TOKEN") or "",
    engine = "MAME " .. emu.app_version(),
    game = emu.gamename(),
    capabilities = { "snapshots" },
  })
  while true do
    local message = link.receive()
    params = message.params or params
    if message.type == "close" or message.type == "error" then
      return
    elseif message.type == "welcome" then
      open(message)
    else
      local handler = handlers[message.type] or error("Unknown message: " .. message.type, 0)
      link.send(handler(message))
    end
  end
end
