carrel_need(md libmd)

carrel_inner_program(carrel-evidence main.c manifest.c pack.c page.c)
target_link_libraries(carrel-evidence files PkgConfig::archive PkgConfig::md)
set_source_files_properties(page.c PROPERTIES
  COMPILE_DEFINITIONS PAGE_PATH="${CMAKE_CURRENT_SOURCE_DIR}/page.html"
  OBJECT_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/page.html)
