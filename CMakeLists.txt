cmake_minimum_required(VERSION 3.22)
project(carrel VERSION 0.1.0 LANGUAGES C
  DESCRIPTION "Disposable, isolated Linux desktops for AI agents, over MCP")

option(CARREL_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(CARREL_TESTS "Build the unit tests and the fault harness" OFF)
option(CARREL_FUZZ "Build the fuzz targets, with clang; tests/fuzz/run sets this" OFF)
# A newer compiler's new warning must not stop someone who only wants to use carrel.
option(CARREL_WERROR "Make warnings errors, as the builds of the tests and fuzzers do" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O2 -g") # keeps assertions on
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE CARREL_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes
  -Wmissing-prototypes -Wvla -Wno-missing-field-initializers -fstack-protector-strong)
if(CARREL_WERROR OR CARREL_TESTS OR CARREL_FUZZ)
  add_compile_options(-Werror)
endif()
add_link_options(LINKER:--as-needed)
include_directories(${PROJECT_SOURCE_DIR})
if(CARREL_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link -gline-tables-only)
endif()
if(CARREL_SANITIZE OR CARREL_FUZZ)
  add_compile_options(-O1 -fsanitize=address,undefined -fno-sanitize-recover=all
    -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
elseif(NOT CMAKE_BUILD_TYPE STREQUAL Debug)
  # Ubuntu's compiler has this by default, and with it more warnings. Level 3 takes gcc 12.
  if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_LESS 12)
    add_compile_options(-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
  else()
    add_compile_options(-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=3)
  endif()
endif()

find_package(PkgConfig REQUIRED)

# Makes the target PkgConfig::NAME from the first of the given modules that is installed.
function(carrel_need name)
  if(NOT TARGET PkgConfig::${name})
    pkg_search_module(${name} REQUIRED IMPORTED_TARGET GLOBAL ${ARGN})
  endif()
endfunction()

# A program that people run. The build folder has the layout that places_program() expects.
function(carrel_program name)
  add_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  install(TARGETS ${name} DESTINATION bin)
endfunction()

# A program that only carrel runs.
set(CARREL_LIBEXEC ${PROJECT_BINARY_DIR}/libexec/carrel)
function(carrel_inner_program name)
  add_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CARREL_LIBEXEC})
  install(TARGETS ${name} DESTINATION libexec/carrel)
endfunction()

# Lets the C file `source` hold the text of `file`, by proto/embed.h.
function(carrel_embed source file)
  set(path ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  set_source_files_properties(${source} PROPERTIES
    COMPILE_DEFINITIONS EMBEDDED_PATH="${path}" OBJECT_DEPENDS ${path})
endfunction()

# In the order of their dependencies: a folder includes only from those above it.
add_subdirectory(proto)
add_subdirectory(mcp)
add_subdirectory(actors/runtime)
add_subdirectory(actors/computer)
add_subdirectory(actors/evidence)
add_subdirectory(actors/helper)
add_subdirectory(actors/guest)
add_subdirectory(actors/judge)
add_subdirectory(actors/prover)
add_subdirectory(actors/transfer)
add_subdirectory(supervisor)
add_subdirectory(tools)

if(CARREL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(CARREL_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
