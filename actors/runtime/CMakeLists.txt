# Small separate libraries, so that each program links only what it needs.
carrel_need(event libevent_core)
carrel_need(event_http libevent_extra)

add_library(files STATIC draft.c file.c listing.c log.c places.c process.c release.c
  seed_record.c socket.c terminal.c tree.c tree_reader.c tree_writer.c walk.c writers.c)
target_link_libraries(files PUBLIC proto)

add_library(terminal STATIC table.c)
target_link_libraries(terminal PUBLIC files)

add_library(loop STATIC loop.c)
target_link_libraries(loop PUBLIC proto PkgConfig::event)

add_library(children STATIC child.c job.c)
target_link_libraries(children PUBLIC files loop)

add_library(http_server STATIC http_server.c)
target_link_libraries(http_server PUBLIC files loop PkgConfig::event_http)

carrel_need(archive libarchive)
add_library(archives STATIC archive.c)
target_link_libraries(archives PUBLIC files PkgConfig::archive)

find_package(Threads REQUIRED)
find_library(NNG_LIBRARY nng REQUIRED)
add_library(mailbox STATIC mailbox.c wire.c)
target_link_libraries(mailbox PUBLIC messages files loop ${NNG_LIBRARY} Threads::Threads)

carrel_need(curl libcurl)
add_library(http_client STATIC http_client.c)
target_link_libraries(http_client PUBLIC loop PkgConfig::curl)
