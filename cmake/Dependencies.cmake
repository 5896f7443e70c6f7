find_package(Threads REQUIRED)
find_package(MPI REQUIRED COMPONENTS C)
find_package(HDF5 1.10 REQUIRED COMPONENTS C)

# Defines the imported target `name` from a header and a library on the search path.
function(riffle_import name header library)
  find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
  find_library(${name}_LIBRARY ${library} REQUIRED)
  add_library(${name} UNKNOWN IMPORTED)
  set_target_properties(${name} PROPERTIES IMPORTED_LOCATION ${${name}_LIBRARY}
                        INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
endfunction()

riffle_import(Hwloc hwloc.h hwloc)
riffle_import(JsonC json-c/json.h json-c)

# Only the headers of CUDA and NCCL are needed: their libraries are loaded when a GPU is used.
if(RIFFLE_CUDA)
  find_package(CUDAToolkit 12.0 QUIET)
endif()
if(CUDAToolkit_FOUND)
  find_path(Nccl_INCLUDE_DIR nccl.h HINTS ${CUDAToolkit_INCLUDE_DIRS} ENV NCCL_ROOT
            PATH_SUFFIXES include)
  message(STATUS "Riffle: CUDA ${CUDAToolkit_VERSION}, NCCL headers: ${Nccl_INCLUDE_DIR}")
else()
  message(STATUS "Riffle: building for CPUs only")
endif()
