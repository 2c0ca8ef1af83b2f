# What is installed beside the programs, and the Debian package, which is the target `package`.
set(docs ${PROJECT_SOURCE_DIR}/docs)

# Compressed, as Debian wants them.
foreach(page carrel.1 carrelctl.1)
  add_custom_command(OUTPUT ${page}.gz
    COMMAND gzip -9nc ${docs}/man/${page} > ${page}.gz
    DEPENDS ${docs}/man/${page})
  list(APPEND pages ${CMAKE_CURRENT_BINARY_DIR}/${page}.gz)
endforeach()
add_custom_target(man-pages ALL DEPENDS ${pages})
install(FILES ${pages} DESTINATION share/man/man1)

install(FILES ../carrelctl/completion.bash DESTINATION share/bash-completion/completions
  RENAME carrelctl)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/LICENSE
  DESTINATION share/doc/carrel)
install(DIRECTORY ${docs} DESTINATION share/doc/carrel PATTERN man EXCLUDE)

install(FILES carrel.service DESTINATION lib/systemd/system)

file(READ ${PROJECT_SOURCE_DIR}/LICENSE licence)
configure_file(copyright.in copyright @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/copyright DESTINATION share/doc/carrel)

# Folders are made under the installer's umask, but a computer's user is never their owner.
install(CODE [[
  execute_process(COMMAND chmod -R a+rX libexec/carrel share/doc/carrel
    WORKING_DIRECTORY "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}" COMMAND_ERROR_IS_FATAL ANY)
]])

# The programs that carrel runs are the [run] group of packages.txt. finish.cmake adds libraries.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ../packages.txt)
file(READ ../packages.txt packages)
string(REGEX MATCH "\n\\[run\\]\n([^[]*)" group "${packages}")
string(REGEX MATCHALL "\n[a-z0-9][^ \n]*" programs "\n${CMAKE_MATCH_1}")
list(TRANSFORM programs STRIP)
list(JOIN programs ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, docker.io | docker-ce-cli")

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_CONTACT "The carrel authors <carrel@example.org>" CACHE STRING
  "The package's Maintainer field")
set(CPACK_PACKAGE_DESCRIPTION "\
carrel is an MCP server. An agent starts a computer with a desktop app on it,
drives it by screenshots and input, resets it, and closes it. Computers run in
namespaces, with no daemon and no root, or on a Docker engine.

carrelctl lets a person list, watch, record and take over those computers.")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/postinst
  ${CMAKE_CURRENT_SOURCE_DIR}/prerm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/finish.cmake)
include(CPack)
