# cmake -S . -B build && cmake --build build && build/tension
# If pfaff is not in a standard place, add -DCMAKE_PREFIX_PATH=PREFIX to the first command.
cmake_minimum_required(VERSION 3.16)
project(tension C)

find_package(PkgConfig REQUIRED)
pkg_check_modules(PFAFF REQUIRED IMPORTED_TARGET pfaff>=1.0)

add_executable(tension tension.c)
target_link_libraries(tension PRIVATE PkgConfig::PFAFF)
