add_subdirectory(carrelctl)
