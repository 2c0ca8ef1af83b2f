file(GLOB sources CONFIGURE_DEPENDS *.c)
carrel_inner_program(carrel-prover ${sources})
target_link_libraries(carrel-prover children)
