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
  terminal.c
  view.c)
target_link_libraries(carrelctl_parts PUBLIC mailbox children http_server)
set_source_files_properties(view.c PROPERTIES
  COMPILE_DEFINITIONS PAGE_PATH="${CMAKE_CURRENT_SOURCE_DIR}/view.html"
  OBJECT_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/view.html)

carrel_program(carrelctl main.c)
target_link_libraries(carrelctl carrelctl_parts)
