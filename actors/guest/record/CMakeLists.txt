carrel_need(md libmd)
carrel_need(openh264 openh264)
carrel_need(xcb_damage xcb-damage)
carrel_need(xcb_shm xcb-shm)
carrel_need(xcb_xfixes xcb-xfixes)

add_library(video STATIC film.c h264.c mp4.c pace.c planes.c)
target_link_libraries(video PUBLIC files PkgConfig::md PkgConfig::openh264)
set_source_files_properties(planes.c PROPERTIES COMPILE_OPTIONS -O3) # for vector instructions

carrel_inner_program(carrel-record camera.c main.c)
target_link_libraries(carrel-record
  video x11 PkgConfig::xcb_damage PkgConfig::xcb_shm PkgConfig::xcb_xfixes)
