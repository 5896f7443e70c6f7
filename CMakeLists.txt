cmake_minimum_required(VERSION 3.22)
project(riffle VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Array jobs over large files, on CPUs and GPUs")

option(RIFFLE_CUDA "Build the CUDA back end" ON)
option(RIFFLE_PYTHON "Build the Python package when Python's headers are found" ON)
option(RIFFLE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(RIFFLE_FUZZ "Build the libFuzzer targets, which needs clang; implies RIFFLE_SANITIZE" OFF)
option(RIFFLE_BENCH "Build the kernel benchmark, which needs nvcc" OFF)
option(RIFFLE_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_FLAGS_RELEASE "-O2") # assertions stay on
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

include_directories(include src)
add_compile_definitions(_GNU_SOURCE RF_VERSION="${PROJECT_VERSION}")
# Contracting a * b + c into one rounding would make results depend on the processor.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-ffp-contract=off;-fno-math-errno;-fno-trapping-math>")
if(RIFFLE_WERROR)
  add_compile_options($<$<COMPILE_LANGUAGE:C>:-Werror>)
endif()
if(RIFFLE_FUZZ)
  set(RIFFLE_SANITIZE ON)
endif()
if(RIFFLE_SANITIZE)
  add_compile_options(-g1 -O1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_compile_definitions(RF_SANITIZE)
  add_link_options(-fsanitize=address,undefined)
endif()

include(cmake/Dependencies.cmake)
include(cmake/PerIsa.cmake)

# In order of dependency: a folder includes only those before it.
set(CMAKE_C_VISIBILITY_PRESET hidden) # libriffle exports only what its headers mark
foreach(folder base kernels/math graph lang plan kernels io runner report api cli)
  add_subdirectory(src/${folder})
endforeach()
if(RIFFLE_PYTHON AND NOT RIFFLE_FUZZ)
  add_subdirectory(python)
endif()
unset(CMAKE_C_VISIBILITY_PRESET)
if(SKBUILD) # pip is building, and python/ says what it installs
  return()
endif()
add_subdirectory(packaging)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
if(BUILD_TESTING OR RIFFLE_BENCH)
  add_subdirectory(bench)
endif()
