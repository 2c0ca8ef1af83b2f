carrel_need(isal libisal)
carrel_need(jpeg libjpeg)
carrel_need(xcb_damage xcb-damage)
carrel_need(xcb_shm xcb-shm)
carrel_need(xcb_xfixes xcb-xfixes)
carrel_need(xcb_xtest xcb-xtest)

file(GLOB sources CONFIGURE_DEPENDS input/*.c screen/*.c tools/*.c)
add_library(desktop STATIC desktop.c work.c ${sources})
target_link_libraries(desktop PUBLIC guest_protocol guest_settings guest_system mcp x11 m
  PkgConfig::isal PkgConfig::jpeg PkgConfig::xcb_damage PkgConfig::xcb_shm PkgConfig::xcb_xfixes
  PkgConfig::xcb_xtest)
