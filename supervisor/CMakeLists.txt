file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
carrel_program(carrel ${sources})
target_link_libraries(carrel mcp mailbox children)
