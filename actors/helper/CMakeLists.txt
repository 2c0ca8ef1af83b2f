carrel_need(md libmd)

file(GLOB assets CONFIGURE_DEPENDS image/assets/*)
add_custom_command(OUTPUT assets.c
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/image/assets -DOUTPUT=assets.c
    -P ${CMAKE_CURRENT_SOURCE_DIR}/image/assets.cmake
  DEPENDS ${assets} image/assets.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/(main|archiver|gatekeeper)\\.c$|/snapshot/(freezer|shim)/")
add_library(helper STATIC ${CMAKE_CURRENT_BINARY_DIR}/assets.c ${sources})
target_link_libraries(helper PUBLIC children terminal PkgConfig::md)

carrel_inner_program(carrel-helper main.c)
target_link_libraries(carrel-helper helper)

carrel_inner_program(carrel-archive bundle/archiver.c)
target_link_libraries(carrel-archive archives)

carrel_inner_program(carrel-gate image/gatekeeper.c)
target_link_libraries(carrel-gate children http_request)

add_subdirectory(local/snapshot)

configure_file(local/allow-namespaces ${CARREL_LIBEXEC}/allow-namespaces COPYONLY)
install(PROGRAMS local/allow-namespaces DESTINATION libexec/carrel)

foreach(script computer.py entry.py verify.py)
  configure_file(agentenv/${script} ${CARREL_LIBEXEC}/agentenv/${script} COPYONLY)
  install(FILES agentenv/${script} DESTINATION libexec/carrel/agentenv)
endforeach()
