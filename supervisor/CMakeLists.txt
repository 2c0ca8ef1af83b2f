carrel_program(carrel
  actor.c
  call.c
  client.c
  computer.c
  control.c
  fleet.c
  folder.c
  front.c
  lifecycle.c
  main.c
  pending.c
  reports.c)
target_link_libraries(carrel mcp mailbox children)
