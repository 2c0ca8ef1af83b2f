file(GLOB sources CONFIGURE_DEPENDS *.c)
carrel_program(carrelctl ${sources})
target_link_libraries(carrelctl messages ${NNG_LIBRARY} children http_server terminal)
carrel_embed(view.c view.html)
