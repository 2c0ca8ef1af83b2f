# Small separate libraries, so that each program links only what it needs.
carrel_need(event libevent_core)
carrel_need(event_http libevent_extra)

add_library(files STATIC files/changes.c files/draft.c files/file.c files/listing.c loop/log.c files/places.c process/process.c files/release.c
  files/seed_record.c files/shelf.c files/task_file.c link/socket.c terminal/terminal.c files/tree.c files/tree_reader.c files/tree_writer.c files/walk.c files/writers.c
  files/owned.c link/address.c secrets/needles.c secrets/store.c)
target_link_libraries(files PUBLIC proto)

add_library(terminal STATIC terminal/table.c)
target_link_libraries(terminal PUBLIC files)

add_library(loop STATIC loop/loop.c)
target_link_libraries(loop PUBLIC proto PkgConfig::event)

add_library(children STATIC process/child.c process/errand.c process/job.c link/pump.c)
target_link_libraries(children PUBLIC files loop)

add_library(http_server STATIC http/http_server.c)
target_link_libraries(http_server PUBLIC files loop PkgConfig::event_http)

find_library(HTTP_PARSER_LIBRARY http_parser REQUIRED)
add_library(http_request STATIC http/http_request.c)
target_link_libraries(http_request PUBLIC proto ${HTTP_PARSER_LIBRARY})

carrel_need(archive libarchive)
add_library(archives STATIC files/archive.c)
target_link_libraries(archives PUBLIC files PkgConfig::archive)

find_package(Threads REQUIRED)
find_library(NNG_LIBRARY nng REQUIRED)
add_library(mailbox STATIC link/mailbox.c loop/offload.c link/wire.c)
target_link_libraries(mailbox PUBLIC messages children ${NNG_LIBRARY} Threads::Threads)

carrel_need(curl libcurl)
add_library(http_client STATIC http/http_client.c http/libcurl.c http/tcp_carrier.c
  http/unix_carrier.c)
target_include_directories(http_client PRIVATE ${curl_INCLUDE_DIRS})
target_link_libraries(http_client PUBLIC files loop ${HTTP_PARSER_LIBRARY} ${CMAKE_DL_LIBS})
