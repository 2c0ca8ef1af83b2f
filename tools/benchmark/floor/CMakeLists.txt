# The benchmark's floors. They are never installed.
add_executable(floor-desktop desktop.c)
target_link_libraries(floor-desktop children x11)

add_executable(floor-screen screen.c)
target_link_libraries(floor-screen desktop)

set_target_properties(floor-desktop floor-screen
  PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
