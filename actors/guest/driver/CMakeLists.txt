add_library(desktop STATIC desktop.c)
target_link_libraries(desktop PUBLIC guest_protocol guest_settings)
