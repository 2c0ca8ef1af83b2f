carrel_need(curl libcurl)
carrel_need(md libmd)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
carrel_inner_program(carrel-transfer ${sources})
target_link_libraries(carrel-transfer archives children PkgConfig::curl PkgConfig::md)
