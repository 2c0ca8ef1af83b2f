carrel_need(isal libisal)

add_library(computer STATIC
  act.c
  action_log.c
  apps.c
  aside.c
  await.c
  close.c
  helper.c
  inside.c
  journal.c
  picture.c
  queue.c
  ready.c
  recorder.c
  reply.c
  session.c
  start.c
  tool_call.c
  uplink.c)
target_link_libraries(computer PUBLIC mcp mailbox http_client children PkgConfig::isal)

carrel_inner_program(carrel-actor main.c)
target_link_libraries(carrel-actor computer)
