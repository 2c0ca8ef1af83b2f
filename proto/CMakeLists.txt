carrel_need(jansson jansson)
carrel_need(bsd libbsd)

add_library(proto STATIC
  actions.c
  base64.c
  buf.c
  declaration.c
  document.c
  error.c
  json.c
  keys.c
  memory.c
  path.c
  screen.c
  shape.c
  text.c
  words.c)
target_link_libraries(proto PUBLIC PkgConfig::jansson PkgConfig::bsd)

# Release 6 renamed the library, and its pkg-config file on Debian 13 has a relative path.
find_library(MSGPACK_LIBRARY NAMES msgpack-c msgpackc REQUIRED)
add_library(messages STATIC answer.c msg.c)
target_link_libraries(messages PUBLIC proto ${MSGPACK_LIBRARY})
