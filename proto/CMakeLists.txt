carrel_need(jansson jansson)
carrel_need(bsd libbsd)

add_library(proto STATIC
  base64.c
  buf.c
  declaration.c
  document.c
  error.c
  json.c
  memory.c
  path.c
  shape.c
  text.c
  words.c)
target_link_libraries(proto PUBLIC PkgConfig::jansson PkgConfig::bsd)
