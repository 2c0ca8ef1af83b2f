add_library(mcp STATIC
  rpc.c)
target_link_libraries(mcp PUBLIC proto)
