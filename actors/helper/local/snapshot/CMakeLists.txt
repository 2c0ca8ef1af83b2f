# Root of a computer's user namespace runs these two, and is not their owner.
set(folder ${CARREL_LIBEXEC}/freezer)

add_executable(carrel-freezer freezer/main.c freezer/pack.c)
target_link_libraries(carrel-freezer children)

# CRIU has no sanitizers, and fortified headers would define some of the functions that we do.
add_library(carrel-shim MODULE shim/mappings.c shim/nameless.c shim/process.c shim/sockets.c)
target_compile_options(carrel-shim PRIVATE -fno-sanitize=all -fvisibility=hidden -U_FORTIFY_SOURCE)
get_target_property(options carrel-shim COMPILE_OPTIONS)
list(FILTER options EXCLUDE REGEX "^-D_FORTIFY_SOURCE")
set_target_properties(carrel-shim PROPERTIES PREFIX "" COMPILE_OPTIONS "${options}")
target_link_options(carrel-shim PRIVATE -fno-sanitize=all)

foreach(target carrel-freezer carrel-shim)
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${folder} LIBRARY_OUTPUT_DIRECTORY ${folder})
  add_custom_command(TARGET ${target} POST_BUILD COMMAND chmod a+rx ${folder} $<TARGET_FILE:${target}>)
  install(TARGETS ${target} DESTINATION libexec/carrel/freezer)
endforeach()
