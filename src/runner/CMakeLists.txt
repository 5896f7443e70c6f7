file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
if(RIFFLE_CUDA)
  list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/comm/nccl_absent.c)
else()
  list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/comm/nccl.c)
endif()
add_library(riffle_runner STATIC ${sources})
target_link_libraries(riffle_runner PUBLIC riffle_lang riffle_cpu riffle_cuda riffle_io
                      PRIVATE Hwloc ${CMAKE_DL_LIBS})
set_source_files_properties(comm/libmpi_search.c PROPERTIES
                            COMPILE_DEFINITIONS RF_CONFIGURED_MPI="${RIFFLE_CONFIGURED_MPI}")
target_include_directories(riffle_runner SYSTEM PRIVATE ${RIFFLE_NVIDIA_HEADERS})
