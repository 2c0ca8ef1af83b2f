carrel_need(md libmd)

carrel_inner_program(carrel-evidence main.c manifest.c pack.c page.c)
target_link_libraries(carrel-evidence files PkgConfig::archive PkgConfig::md)
carrel_embed(page.c page.html)
