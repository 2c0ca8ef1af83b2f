carrel_program(carrelctl
  act.c
  command.c
  commands.c
  follow.c
  inner.c
  link.c
  main.c
  manage.c
  operate.c
  processes.c
  roster.c
  status.c
  view.c)
target_link_libraries(carrelctl mailbox children http_server terminal)
carrel_embed(view.c view.html)
