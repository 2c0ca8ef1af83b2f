carrel_need(dbus dbus-1)

carrel_inner_program(carrel-elements atspi.c bus.c content.c main.c pending.c place.c report.c sweep.c tree.c)
target_link_libraries(carrel-elements x11 PkgConfig::dbus)
