add_subdirectory(unit)
add_subdirectory(faults)
add_subdirectory(fuzz)

# It needs NumPy 2, h5py, mpmath, pytest and pytest-xdist. -DPython3_EXECUTABLE= chooses one.
find_package(Python3 3.10 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  message(STATUS "Riffle: no Python, so only the unit tests are registered")
  return()
endif()

set(environment RIFFLE=${PROJECT_BINARY_DIR}/riffle RIFFLE_BUILD=${PROJECT_BINARY_DIR}
                PYTHONDONTWRITEBYTECODE=1)
if(CUDAToolkit_FOUND AND CUDA_nvrtc_LIBRARY)
  list(APPEND environment RIFFLE_NVRTC=${CUDA_nvrtc_LIBRARY})
endif()

# Each test spreads over all cores by itself. CTest shows one in which nothing ran as skipped.
function(riffle_add_pytest name)
  add_test(NAME ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
           COMMAND Python3::Interpreter -m pytest -q -ra -n auto --maxprocesses 12
                   -p no:cacheprovider -o tmp_path_retention_policy=failed ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" RUN_SERIAL ON TIMEOUT 1800
                       SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in ")
endfunction()

file(GLOB suites CONFIGURE_DEPENDS test_*.py)
foreach(suite ${suites})
  get_filename_component(name ${suite} NAME_WE)
  string(REGEX REPLACE "^test_" "" name ${name})
  riffle_add_pytest(${name} ${suite})
endforeach()

if(RIFFLE_SANITIZE)
  riffle_add_pytest(quick -m quick)
  set_tests_properties(quick PROPERTIES LABELS quick)
endif()
