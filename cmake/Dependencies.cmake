find_package(Threads REQUIRED)
find_package(HDF5 1.10 REQUIRED COMPONENTS C HL)

# Riffle loads MPI only when it has several ranks. The build needs none, but remembers where the
# one that it finds is. A parallel HDF5 and the tests' own programs link it.
find_package(MPI COMPONENTS C)
set(RIFFLE_CONFIGURED_MPI "")
foreach(library ${MPI_C_LIBRARIES})
  file(REAL_PATH ${library} library)
  if(NOT RIFFLE_CONFIGURED_MPI AND library MATCHES "^.*/libmpi[^/]*\\.so(\\.[0-9]+)?")
    set(RIFFLE_CONFIGURED_MPI ${CMAKE_MATCH_0})
  endif()
endforeach()

# Defines the imported target `name` from a header and a library on the search path. Further
# arguments are subfolders in which the header may be.
function(riffle_import name header library)
  find_path(${name}_INCLUDE_DIR ${header} PATH_SUFFIXES ${ARGN} REQUIRED)
  find_library(${name}_LIBRARY ${library} REQUIRED)
  add_library(${name} UNKNOWN IMPORTED)
  set_target_properties(${name} PROPERTIES IMPORTED_LOCATION ${${name}_LIBRARY}
                        INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
endfunction()

riffle_import(Hwloc hwloc.h hwloc)
riffle_import(JsonC json-c/json.h json-c)
riffle_import(Deflate libdeflate.h deflate)
riffle_import(Zlib zlib.h z)
riffle_import(Zstd zstd.h zstd)
riffle_import(Lz4 lz4.h lz4)
riffle_import(Lzf lzf.h lzf liblzf)
riffle_import(Blosc blosc.h blosc)

# It came with 1.14 and was added to late releases of 1.10 and 1.12, so ask the library itself.
include(CheckSymbolExists)
set(CMAKE_REQUIRED_LIBRARIES HDF5::HDF5)
if(HDF5_IS_PARALLEL)
  list(APPEND CMAKE_REQUIRED_LIBRARIES MPI::MPI_C)
endif()
check_symbol_exists(H5Dchunk_iter hdf5.h RIFFLE_HAS_CHUNK_ITER)
unset(CMAKE_REQUIRED_LIBRARIES)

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
