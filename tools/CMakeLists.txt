add_subdirectory(carrelctl)
add_subdirectory(package)
