add_library(guest_system STATIC system/link.c system/seed.c)
target_link_libraries(guest_system PUBLIC files loop)

add_library(guest_protocol STATIC
  protocol/card.c
  protocol/data.c
  protocol/endpoint.c
  protocol/extension.c
  protocol/fetch.c
  protocol/home.c
  protocol/reply.c)
target_link_libraries(guest_protocol PUBLIC guest_system http_server mcp)

add_library(guest_settings STATIC driver/settings.c)
target_link_libraries(guest_settings PUBLIC guest_protocol)

# The library `desktop`: all of the driver that touches X or MCP.
add_subdirectory(x11)
add_subdirectory(driver)

# Inspection and recording. Their heavy libraries are loaded only by the two programs.
add_subdirectory(elements)
add_subdirectory(record)
add_library(senses STATIC
  driver/inspect/clipboard.c
  driver/inspect/inspect.c
  driver/recording/methods.c
  driver/recording/recording.c)
target_link_libraries(senses PUBLIC desktop children x11)

add_library(guest_drawn STATIC system/drawn.c)
target_link_libraries(guest_drawn PUBLIC guest_system x11)

add_library(guest_driver STATIC
  driver/apps.c
  driver/backdrop.c
  driver/changes.c
  driver/driver.c
  driver/exec.c
  driver/files.c
  driver/graded.c
  driver/merge.c
  driver/readiness.c
  driver/routes.c
  driver/snapshot.c
  driver/snapshot_rules.c)
target_link_libraries(guest_driver PUBLIC senses desktop guest_drawn guest_settings children)

add_library(guest_app STATIC
  app/app.c
  app/checks.c
  app/launcher.c
  app/opener.c
  app/ready.c
  app/server.c
  app/session.c
  app/stop.c
  app/tasks.c
  app/tools.c)
target_link_libraries(guest_app PUBLIC guest_drawn guest_protocol children)

add_library(guest_init STATIC
  init/activation.c
  init/prepare.c
  init/glx.c
  init/init.c
  init/pause.c
  init/program.c
  init/requests.c)
target_link_libraries(guest_init PUBLIC guest_protocol children)

carrel_inner_program(carrel-guest main.c relay.c)
target_link_libraries(carrel-guest guest_app guest_driver guest_init)

include(folder.cmake)
carrel_guest_folder(carrel-guest carrel-elements carrel-record)
