function love.conf(settings)
  settings.window.width, settings.window.height, settings.window.vsync = 400, 300, 0
  settings.modules.audio, settings.modules.sound = false, false
end

-- LÖVE's own handler shows the error in the window, and waits.
function love.errorhandler(failure)
  print(debug.traceback(tostring(failure), 2))
  os.exit(1)
end
