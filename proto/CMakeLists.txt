carrel_need(jansson jansson)
carrel_need(bsd libbsd)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/msg\\.c$")
add_library(proto STATIC ${sources})
target_link_libraries(proto PUBLIC PkgConfig::jansson PkgConfig::bsd)

# Release 6 renamed the library, and its pkg-config file on Debian 13 has a relative path.
find_library(MSGPACK_LIBRARY NAMES msgpack-c msgpackc REQUIRED)
add_library(messages STATIC msg.c)
target_link_libraries(messages PUBLIC proto ${MSGPACK_LIBRARY})
