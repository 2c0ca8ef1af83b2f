carrel_need(isal libisal)
carrel_need(jpeg libjpeg)
carrel_need(xcb_damage xcb-damage)
carrel_need(xcb_shm xcb-shm)
carrel_need(xcb_xtest xcb-xtest)

add_library(desktop STATIC
  desktop.c
  input/devices.c
  input/fence.c
  input/keymap.c
  input/keysyms.c
  input/player.c
  input/queue.c
  input/script.c
  screen/capture.c
  screen/damage.c
  screen/frames.c
  screen/image.c
  screen/jpeg.c
  screen/look.c
  screen/png.c
  screen/settle.c
  screen/space.c
  tools/arguments.c
  tools/call.c
  tools/endpoint.c
  tools/features.c
  tools/keyboard_tools.c
  tools/pointer_tools.c
  tools/screen_tools.c
  tools/tool.c
  work.c)
target_link_libraries(desktop PUBLIC guest_protocol guest_settings guest_system mcp x11 m
  PkgConfig::isal PkgConfig::jpeg PkgConfig::xcb_damage PkgConfig::xcb_shm PkgConfig::xcb_xtest)
