carrel_need(xcb xcb)
carrel_need(xcb_res xcb-res)

add_library(x11 STATIC idle.c ping.c question.c window.c x11.c)
target_link_libraries(x11 PUBLIC files loop PkgConfig::xcb PkgConfig::xcb_res)
