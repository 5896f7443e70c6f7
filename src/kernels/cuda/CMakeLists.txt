file(GLOB device_headers CONFIGURE_DEPENDS device/* ../reorder.h ../math/*.h ../text/*.h ../../base/*.h)
function(riffle_embed_device_code name entry)
  add_custom_command(
    OUTPUT ${name}.c
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR}/src -DENTRY=kernels/cuda/device/${entry}
            -DNAME=${name} -P ${PROJECT_SOURCE_DIR}/cmake/EmbedDeviceCode.cmake
    DEPENDS ${device_headers} ${PROJECT_SOURCE_DIR}/cmake/EmbedDeviceCode.cmake
    VERBATIM)
endfunction()
riffle_embed_device_code(device_code kernels.cuh)
riffle_embed_device_code(reorder_code reorder.cuh)
riffle_embed_device_code(cells_code cells.cuh)
riffle_embed_device_code(key_index_code key_index.cuh)

# Even a build that runs no kernels writes their source.
add_library(riffle_cuda STATIC cache.c geometry.c library.c operations.c products.c source.c
                               source_fused.c tuning.c ${CMAKE_CURRENT_BINARY_DIR}/device_code.c)
target_link_libraries(riffle_cuda PUBLIC riffle_plan PRIVATE ${CMAKE_DL_LIBS})
if(NOT RIFFLE_CUDA)
  target_sources(riffle_cuda PRIVATE absent.c)
  return()
endif()
target_sources(riffle_cuda PRIVATE cells.c compile.c driver.c executable.c gpu.c key_index.c
                                   memory.c module.c reorder.c self_test.c step_cache.c
                                   ${CMAKE_CURRENT_BINARY_DIR}/reorder_code.c
                                   ${CMAKE_CURRENT_BINARY_DIR}/key_index_code.c
                                   ${CMAKE_CURRENT_BINARY_DIR}/cells_code.c)
target_include_directories(riffle_cuda SYSTEM PRIVATE ${RIFFLE_NVIDIA_HEADERS})

# So that the libraries that were here at build time are found when they are loaded.
find_library(Nccl_LIBRARY nccl HINTS ${CUDAToolkit_LIBRARY_DIR} ENV NCCL_ROOT PATH_SUFFIXES lib)
foreach(library ${CUDA_nvrtc_LIBRARY} ${Nccl_LIBRARY})
  get_filename_component(folder ${library} DIRECTORY)
  if(folder AND NOT folder IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
    target_link_options(riffle_cuda INTERFACE "LINKER:-rpath,${folder}")
  endif()
endforeach()
