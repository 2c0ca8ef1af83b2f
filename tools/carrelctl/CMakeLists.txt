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
  table.c
  terminal.c
  view.c)
target_link_libraries(carrelctl mailbox children http_server)
set_source_files_properties(view.c PROPERTIES
  COMPILE_DEFINITIONS PAGE_PATH="${CMAKE_CURRENT_SOURCE_DIR}/view.html"
  OBJECT_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/view.html)
