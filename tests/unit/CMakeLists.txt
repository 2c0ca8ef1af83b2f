carrel_need(cmocka cmocka)

# LIBRARY/NAME_test.c is one program, linked against the library that its folder is named after.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.c)
foreach(source ${sources})
  get_filename_component(library ${source} DIRECTORY)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${library}-${name} ${source})
  target_link_libraries(${library}-${name} ${library} PkgConfig::cmocka)
  add_test(NAME ${library}/${name} COMMAND ${library}-${name})
endforeach()
