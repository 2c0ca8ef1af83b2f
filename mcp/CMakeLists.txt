add_library(mcp STATIC client.c http.c lines.c result.c rpc.c server.c tools.c)
target_link_libraries(mcp PUBLIC proto)
