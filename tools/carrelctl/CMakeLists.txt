add_library(carrelctl_parts STATIC
  act.c
  command.c
  commands.c
  follow.c
  inner.c
  link.c
  manage.c
  operate.c
  processes.c
  roster.c
  status.c
  table.c
  terminal.c)
target_link_libraries(carrelctl_parts PUBLIC mailbox children)

carrel_program(carrelctl main.c)
target_link_libraries(carrelctl carrelctl_parts)
