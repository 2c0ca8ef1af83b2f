carrel_need(isal libisal)
carrel_need(md libmd)

add_library(computer STATIC
  act.c
  action_log.c
  apps.c
  aside.c
  await.c
  close.c
  fetcher.c
  helper.c
  inside.c
  journal.c
  picture.c
  queue.c
  ready.c
  recorder.c
  reply.c
  segment.c
  session.c
  spool.c
  start.c
  tool_call.c
  transfer.c
  uplink.c)
target_link_libraries(computer PUBLIC mcp mailbox http_client children PkgConfig::isal PkgConfig::md)

carrel_inner_program(carrel-actor main.c)
target_link_libraries(carrel-actor computer)
