# Builds against an installed Riffle:
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.22)
project(simulation LANGUAGES C)

find_package(MPI REQUIRED COMPONENTS C)
find_package(Riffle 0.1 REQUIRED)

add_executable(simulation simulation.c)
target_link_libraries(simulation PRIVATE Riffle::riffle MPI::MPI_C)
