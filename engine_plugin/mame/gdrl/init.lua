-- Serves the machine to a gdrl trainer, in lock-step: MAME waits inside the end of a frame.

local plugin = { name = "gdrl" }

function plugin.startplugin()
  local link = require("gdrl.link")
  local serve = require("gdrl.session")
  local session = coroutine.create(function()
    link.open()
    local ok, problem = pcall(serve)
    if not ok then
      link.send({ type = "error", message = tostring(problem) })
    end
  end)
  emu.register_frame_done(function()
    -- MAME also draws frames while it loads.
    if manager.machine.time:as_double() == 0 or coroutine.status(session) == "dead" then
      return
    end
    local ok, problem = coroutine.resume(session)
    if not ok then
      emu.print_error(tostring(problem))
    end
    if coroutine.status(session) == "dead" then
      manager.machine:exit()
    end
  end)
end

return plugin
