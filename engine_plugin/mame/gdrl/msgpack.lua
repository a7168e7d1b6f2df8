-- msgpack. An empty table packs as a list.

local msgpack = { NIL = {} }
local Binary = {}

--- Marks a string as bytes.
function msgpack.bin(bytes)
  return setmetatable({ bytes }, Binary)
end

local function pack(value, pieces)
  local kind = math.type(value) or type(value)
  if value == msgpack.NIL then
    table.insert(pieces, "\xc0")
  elseif kind == "boolean" then
    table.insert(pieces, value and "\xc3" or "\xc2")
  elseif kind == "integer" then
    table.insert(pieces, string.pack(">Bi8", 0xd3, value))
  elseif kind == "float" then
    table.insert(pieces, string.pack(">Bd", 0xcb, value))
  elseif kind == "string" then
    table.insert(pieces, string.pack(">Bs4", 0xdb, value))
  elseif getmetatable(value) == Binary then
    table.insert(pieces, string.pack(">BI4", 0xc6, #value[1]))
    table.insert(pieces, value[1])
  elseif #value > 0 or next(value) == nil then
    table.insert(pieces, string.pack(">BI4", 0xdd, #value))
    for _, item in ipairs(value) do
      pack(item, pieces)
    end
  else
    local header, count = #pieces + 1, 0
    pieces[header] = ""
    for key, item in pairs(value) do
      count = count + 1
      pack(key, pieces)
      pack(item, pieces)
    end
    pieces[header] = string.pack(">BI4", 0xdf, count)
  end
  return pieces
end

--- Gives a list of strings, which the caller joins.
function msgpack.pack(value)
  return pack(value, {})
end

local SCALARS = {
  [0xc4] = "s1", [0xc5] = "s2", [0xc6] = "s4", [0xca] = "f", [0xcb] = "d",
  [0xcc] = "I1", [0xcd] = "I2", [0xce] = "I4", [0xcf] = "I8",
  [0xd0] = "i1", [0xd1] = "i2", [0xd2] = "i4", [0xd3] = "i8",
  [0xd9] = "s1", [0xda] = "s2", [0xdb] = "s4",
}
local CONSTANTS = { [0xc2] = false, [0xc3] = true }

local unpack

local function unpack_table(bytes, at, count, is_map)
  local result = {}
  for index = 1, count do
    local key = index
    if is_map then
      key, at = unpack(bytes, at)
    end
    result[key], at = unpack(bytes, at)
  end
  return result, at
end

function unpack(bytes, at)
  local tag = bytes:byte(at)
  at = at + 1
  if tag < 0x80 or tag >= 0xe0 then
    return tag < 0x80 and tag or tag - 0x100, at
  elseif tag < 0xa0 then
    return unpack_table(bytes, at, tag & 0x0f, tag < 0x90)
  elseif tag < 0xc0 then
    return string.unpack("c" .. (tag & 0x1f), bytes, at)
  elseif tag < 0xc4 then
    return CONSTANTS[tag], at
  elseif tag >= 0xdc then
    local count, after = string.unpack(tag & 1 == 0 and ">I2" or ">I4", bytes, at)
    return unpack_table(bytes, after, count, tag >= 0xde)
  end
  return string.unpack(">" .. SCALARS[tag], bytes, at)
end

function msgpack.unpack(bytes)
  return (unpack(bytes, 1))
end

return msgpack
