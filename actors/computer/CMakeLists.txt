carrel_need(isal libisal)
carrel_need(md libmd)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(computer STATIC ${sources})
target_link_libraries(computer PUBLIC mcp mailbox http_client children PkgConfig::isal PkgConfig::md)

carrel_inner_program(carrel-actor main.c)
target_link_libraries(carrel-actor computer)
