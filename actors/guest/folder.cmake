# libexec/carrel/guest/ is what a computer sees at /opt/carrel. Its programs must run on any base,
# so each is linked a second time, against a loader and libraries that travel in the folder.
function(carrel_guest_folder)
  set(folder ${CARREL_LIBEXEC}/guest)
  foreach(program ${ARGN})
    get_target_property(source_folder ${program} SOURCE_DIR)
    get_target_property(sources ${program} SOURCES)
    get_target_property(libraries ${program} LINK_LIBRARIES)
    list(TRANSFORM sources PREPEND ${source_folder}/ REGEX "^[^/]")
    add_executable(${program}-inside ${sources})
    target_link_libraries(${program}-inside ${libraries})
    # The old kind of search path, unlike the new, also holds for the libraries' own needs.
    target_link_options(${program}-inside PRIVATE LINKER:--dynamic-linker=/opt/carrel/lib/ld.so
      LINKER:--disable-new-dtags LINKER:-rpath=/opt/carrel/lib)
    set_target_properties(${program}-inside PROPERTIES OUTPUT_NAME ${program}
      RUNTIME_OUTPUT_DIRECTORY ${folder} EXPORT_COMPILE_COMMANDS OFF)
    install(TARGETS ${program}-inside DESTINATION libexec/carrel/guest)
    list(APPEND host_programs $<TARGET_FILE:${program}>)
    list(APPEND targets ${program} ${program}-inside)
  endforeach()

  file(GLOB_RECURSE shared_files CONFIGURE_DEPENDS share/*)
  add_custom_command(OUTPUT folder.stamp
    COMMAND ${CMAKE_COMMAND} "-DPROGRAMS=${host_programs}" -DFOLDER=${folder}
      -P ${CMAKE_CURRENT_SOURCE_DIR}/fill_folder.cmake
    COMMAND ${CMAKE_COMMAND} -E touch folder.stamp
    DEPENDS ${targets} ${shared_files} fill_folder.cmake
    COMMENT "Filling the guest folder" VERBATIM)
  add_custom_target(guest-folder ALL DEPENDS folder.stamp)
  install(DIRECTORY ${folder}/lib ${folder}/share DESTINATION libexec/carrel/guest
    USE_SOURCE_PERMISSIONS)
endfunction()
