carrel_need(curl libcurl)

carrel_inner_program(carrel-transfer copy.c host.c keep.c main.c recovery.c remote.c save.c)
target_link_libraries(carrel-transfer archives files PkgConfig::curl)
