-- The emulated machine: frames, inputs, pixels, memory and states. Call it from a coroutine that
-- is resumed at the end of each frame.

local machine = { inputs = {}, axes = {} }
local fields, held = {}, {}
local screen, space, state_path

local function sorted_keys(map)
  local keys = {}
  for key in pairs(map) do
    table.insert(keys, key)
  end
  table.sort(keys)
  return keys
end

-- The first player's "P1 Left" is called "left".
local function find_inputs()
  local by_name, ports = {}, manager.machine.ioport.ports
  for _, tag in ipairs(sorted_keys(ports)) do
    for name, field in pairs(ports[tag].fields) do
      local short = name:lower():gsub("^p1 ", "")
      if field.type_class ~= "dipswitch" and field.type_class ~= "config" then
        by_name[short] = by_name[short] or field
      end
    end
  end
  machine.inputs = sorted_keys(by_name)
  for index, name in ipairs(machine.inputs) do
    fields[index] = by_name[name]
    if fields[index].is_analog then
      table.insert(machine.axes, name)
    end
  end
end

function machine.open()
  local screens, devices = manager.machine.screens, manager.machine.devices
  screen = screens[sorted_keys(screens)[1] or ""] or error("This system has no screen.", 0)
  space = devices[":maincpu"] and devices[":maincpu"].spaces.program
  state_path = manager.options.entries.state_directory:value() .. "/gdrl-" .. emu.pid() .. ".sta"
  machine.frame_rate = math.floor(screen.refresh + 0.5)
  machine.address_mask = space and space.address_mask or 0
  find_inputs()
end

--- Takes a number from -1 to 1 for each input. A button is down above 0.5.
function machine.run_frame(values)
  for index, field in ipairs(fields) do
    local value = values[index] or 0
    if value ~= held[index] then
      held[index] = value
      if field.is_analog then
        local rest = field.defvalue
        local reach = value > 0 and field.maxvalue - rest or rest - field.minvalue
        field:set_value(math.floor(rest + value * reach + 0.5))
      else
        field:set_value(value > 0.5 and 1 or 0)
      end
    end
  end
  coroutine.yield()
end

--- Blue, green, red and a spare byte for each pixel; then the width and the height.
function machine.pixels()
  return screen:pixels(), screen.width, screen.height
end

function machine.peek(addresses)
  local bytes = {}
  for index, address in ipairs(addresses) do
    bytes[index] = string.char(space and space:read_u8(address) or 0)
  end
  return table.concat(bytes)
end

function machine.read_file(path)
  local file = io.open(path, "rb")
  local content = file and file:read("a")
  return content, file and file:close()
end

--- MAME loads it once the next frame is asked for.
function machine.load(state)
  local file = assert(io.open(state_path, "wb"))
  assert(file:write(state))
  file:close()
  manager.machine:load(state_path)
end

--- MAME saves only when it runs on, so that frame is taken back.
function machine.save()
  os.remove(state_path)
  manager.machine:save(state_path)
  coroutine.yield()
  local state = machine.read_file(state_path) or error("MAME could not save this system.", 0)
  machine.load(state)
  return state
end

return machine
