# Descriptors are tables whose rows leave out what does not apply.
add_compile_options(-Wno-missing-field-initializers)

add_library(guest_protocol STATIC
  protocol/card.c
  protocol/extension.c
  protocol/home.c
  protocol/reply.c)
target_link_libraries(guest_protocol PUBLIC http_server)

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
  driver/recording/recording.c
  program.c)
target_link_libraries(senses PUBLIC desktop children x11)

add_library(guest_driver STATIC
  driver/driver.c
  driver/routes.c)
target_link_libraries(guest_driver PUBLIC senses desktop guest_settings children)

carrel_inner_program(carrel-guest main.c)
target_link_libraries(carrel-guest guest_driver)
