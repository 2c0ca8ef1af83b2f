add_subdirectory(carrelctl)
add_subdirectory(package)
add_subdirectory(benchmark/floor)
