# Programs that use libriffle as any other would. test_programs.py runs them.
file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(api_${name} ${source})
  set_target_properties(api_${name} PROPERTIES OUTPUT_NAME ${name}
                        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(api_${name} PRIVATE Riffle::riffle MPI::MPI_C Threads::Threads)
endforeach()
