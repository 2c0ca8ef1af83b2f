# Run by the build: copies share/, and the loader and libraries of PROGRAMS, into FOLDER.
cmake_minimum_required(VERSION 3.22)

# By a rename, since a running computer may have the old file mapped.
function(place from name)
  set(to ${FOLDER}/lib/${name})
  file(SHA1 ${from} wanted)
  if(EXISTS ${to})
    file(SHA1 ${to} present)
  endif()
  if(NOT wanted STREQUAL present)
    file(COPY_FILE ${from} ${to}.new)
    file(CHMOD ${to}.new PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
      WORLD_READ WORLD_EXECUTE)
    file(RENAME ${to}.new ${to})
  endif()
endfunction()

file(COPY ${CMAKE_CURRENT_LIST_DIR}/share DESTINATION ${FOLDER} NO_SOURCE_PERMISSIONS)
file(MAKE_DIRECTORY ${FOLDER}/lib)
execute_process(COMMAND ldd ${PROGRAMS} OUTPUT_VARIABLE needs COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE " \\(0x[0-9a-f]+\\)" "" needs "${needs}")
string(REPLACE "\n" ";" needs "${needs}")
list(REMOVE_DUPLICATES needs)
foreach(line IN LISTS needs)
  if(line MATCHES "^\t([^/ ]+) => (/.+)$")
    place(${CMAKE_MATCH_2} ${CMAKE_MATCH_1})
  elseif(line MATCHES "^\t(/[^ ]+)")
    place(${CMAKE_MATCH_1} ld.so)
  endif()
endforeach()

# The computer's user is not the folder's owner, whatever the umask of the build.
execute_process(COMMAND chmod -R a+rX ${FOLDER} COMMAND_ERROR_IS_FATAL ANY)
