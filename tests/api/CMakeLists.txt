# Programs that use libriffle as any other would. test_programs.py runs them.
file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(api_${name} ${source})
  set_target_properties(api_${name} PROPERTIES OUTPUT_NAME ${name}
                        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(api_${name} PRIVATE Riffle::riffle MPI::MPI_C Threads::Threads)
endforeach()

# This links only if the program uses nothing of the library but what it exports.
add_executable(api_program $<TARGET_OBJECTS:riffle>)
set_target_properties(api_program PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(api_program PRIVATE riffle_cli Riffle::riffle)
