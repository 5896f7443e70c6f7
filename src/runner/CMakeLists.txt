file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
if(CUDAToolkit_FOUND AND Nccl_INCLUDE_DIR)
  list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/comm/nccl_absent.c)
else()
  list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/comm/nccl.c)
endif()
add_library(riffle_runner STATIC ${sources})
target_link_libraries(riffle_runner PUBLIC riffle_lang riffle_cpu riffle_cuda riffle_io
                      PRIVATE Hwloc ${CMAKE_DL_LIBS})
set_source_files_properties(comm/libmpi_search.c PROPERTIES
                            COMPILE_DEFINITIONS RF_CONFIGURED_MPI="${RIFFLE_CONFIGURED_MPI}")
if(CUDAToolkit_FOUND AND Nccl_INCLUDE_DIR)
  target_include_directories(riffle_runner SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS}
                             ${Nccl_INCLUDE_DIR})
endif()
