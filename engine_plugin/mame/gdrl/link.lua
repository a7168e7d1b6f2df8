-- The connection. MAME's sockets never block, and a closed one looks like a silent one.

local msgpack = require("gdrl.msgpack")
local sqlite = require("lsqlite3")

local link = { spin_usec = 0 }
local socket, sleep

-- MAME's Lua cannot sleep, but its SQLite can: while it waits for a lock.
local function make_sleep()
  local path = manager.options.entries.state_directory:value() .. "/gdrl-" .. emu.pid() .. ".lock"
  local holder, waiter = sqlite.open(path), sqlite.open(path)
  holder:exec("begin exclusive")
  return function(milliseconds)
    waiter:busy_timeout(milliseconds)
    waiter:exec("begin exclusive")
    return holder
  end
end

function link.open()
  local host, port = os.getenv("GDRL_HOST") or "127.0.0.1", os.getenv("GDRL_PORT") or "11008"
  socket, sleep = emu.file("rw"), make_sleep()
  if socket:open("socket." .. host .. ":" .. port) then
    error("No trainer listens on " .. host .. ", port " .. port .. ".", 0)
  end
end

function link.send(message)
  local pieces, size = msgpack.pack(message), 0
  for _, piece in ipairs(pieces) do
    size = size + #piece
  end
  table.insert(pieces, 1, string.pack("<I4", size))
  socket:write(table.concat(pieces))
end

local function read(size)
  local pieces, sleeps = {}, 0
  local spin_until = emu.osd_ticks() + link.spin_usec * emu.osd_ticks_per_second() // 1000000
  while size > 0 do
    local piece = socket:read(size)
    if #piece > 0 then
      table.insert(pieces, piece)
      size = size - #piece
    elseif emu.osd_ticks() > spin_until then
      sleeps = sleeps + 1
      sleep(sleeps < 30 and 1 or 20)
    end
  end
  return table.concat(pieces)
end

function link.receive()
  while true do
    local body = read((string.unpack("<I4", read(4))))
    if body:sub(1, 1) ~= "{" then
      return msgpack.unpack(body)
    end
  end
end

return link
