add_library(mcp STATIC
  client.c
  lines.c
  result.c
  rpc.c
  schema_check.c
  schema_describe.c
  server.c
  tool.c
  tool_act.c
  tool_inside.c
  tool_operator.c
  tool_start.c)
target_link_libraries(mcp PUBLIC messages)
