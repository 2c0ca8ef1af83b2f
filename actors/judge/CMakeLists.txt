carrel_need(expat expat)
carrel_need(jpeg libjpeg)
carrel_need(md libmd)
carrel_need(png libpng)
carrel_need(sqlite "sqlite3>=3.37") # an older one lists no tables, and would say nothing
carrel_need(zlib zlib)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(judge STATIC ${sources})
target_link_libraries(judge PUBLIC files m PkgConfig::archive PkgConfig::expat PkgConfig::jpeg
  PkgConfig::md PkgConfig::png PkgConfig::sqlite PkgConfig::zlib)

carrel_inner_program(carrel-judge main.c)
target_link_libraries(carrel-judge judge)
