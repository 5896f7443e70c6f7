if(NOT MPI_C_FOUND)
  message(STATUS "Riffle: no MPI to link, so the tests are left out")
  return()
endif()

add_subdirectory(unit)
add_subdirectory(api)
add_subdirectory(resilience/faults)
add_subdirectory(fuzz)
if(CUDAToolkit_FOUND)
  add_subdirectory(gpu/cards)
endif()

# It needs NumPy 2, h5py, mpmath, pytest and pytest-xdist. -DPython3_EXECUTABLE= chooses one.
find_package(Python3 3.11 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  message(STATUS "Riffle: no Python, so only the unit tests are registered")
  return()
endif()

# Compiling modules anew, or loading other packages' plugins, would each double a suite's start-up time.
set(environment RIFFLE=${PROJECT_BINARY_DIR}/riffle RIFFLE_BUILD=${PROJECT_BINARY_DIR}
                PYTHONDONTWRITEBYTECODE= PYTEST_DISABLE_PLUGIN_AUTOLOAD=1
                PYTHONPATH=${PROJECT_BINARY_DIR}/python)
if(CUDAToolkit_FOUND AND CUDA_nvrtc_LIBRARY)
  list(APPEND environment RIFFLE_NVRTC=${CUDA_nvrtc_LIBRARY})
endif()

# Suites run side by side, under ctest --parallel. Starting workers for each pays only on many cores.
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
set(workers 0)
set(processors 1)
if(cores GREATER 4)
  set(workers 4)
  set(processors 4)
endif()

# CTest shows a suite in which nothing ran as skipped.
function(riffle_add_pytest name)
  add_test(NAME ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
           COMMAND Python3::Interpreter -m pytest -q -ra -p xdist -n ${workers} -p no:cacheprovider
                   -o tmp_path_retention_policy=failed ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 1800
                       PROCESSORS ${processors} SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in ")
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */test_*.py)
foreach(suite ${suites})
  get_filename_component(name ${suite} NAME_WE)
  string(REGEX REPLACE "^test_" "" name ${name})
  if(NOT name STREQUAL cases)
    riffle_add_pytest(${name} ${suite})
  endif()
endforeach()

# As one suite, the cases would outlast all the others. Their quick form is for the sanitizers.
riffle_add_pytest(cases_tiny numpy/test_cases.py -m "not quick" -k "[tiny-")
riffle_add_pytest(cases_others numpy/test_cases.py -m "not quick" -k "not [tiny-")
set_tests_properties(cases_tiny cases_others gpu kernels_compile cards PROPERTIES COST 100) # start first

if(RIFFLE_SANITIZE)
  set(workers auto)
  riffle_add_pytest(quick -m quick --ignore=python)
  set_tests_properties(quick PROPERTIES LABELS quick)
endif()
# The sanitizers must be loaded before Python itself, which leaks by design. So must the C++ runtime,
# or they abort when another package, such as matplotlib, throws an exception.
if(RIFFLE_SANITIZE AND TARGET riffle_python)
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
                  OUTPUT_VARIABLE asan OUTPUT_STRIP_TRAILING_WHITESPACE)
  list(APPEND environment LD_PRELOAD=${asan}:libstdc++.so.6 PYTHONMALLOC=malloc
                          ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1)
  riffle_add_pytest(quick_python -m quick python)
  set_tests_properties(quick_python PROPERTIES LABELS quick)
endif()
