carrel_need(md libmd)
file(GLOB sources CONFIGURE_DEPENDS fleet/*.c front/*.c)
add_library(supervisor STATIC ${sources})
target_link_libraries(supervisor PUBLIC mcp mailbox children PkgConfig::md)

carrel_program(carrel main.c)
target_link_libraries(carrel supervisor)

carrel_need(ssl openssl)
carrel_need(event_ssl libevent_openssl)
file(GLOB sources CONFIGURE_DEPENDS front/http/*.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(http_front STATIC ${sources})
target_link_libraries(http_front PUBLIC supervisor http_request PkgConfig::event_http
  PkgConfig::event_ssl PkgConfig::ssl)

carrel_inner_program(carrel-http front/http/main.c)
target_link_libraries(carrel-http http_front)
