find_package(Threads REQUIRED)

# What is missing is told all at once, with its packages for apt, dnf and conda.
function(riffle_note_missing name apt dnf conda)
  foreach(list name apt dnf conda)
    set_property(GLOBAL APPEND_STRING PROPERTY riffle_missing_${list} " ${${list}}")
  endforeach()
endfunction()

find_package(HDF5 1.10 QUIET COMPONENTS C HL)
if(NOT HDF5_FOUND)
  riffle_note_missing(HDF5 libhdf5-dev hdf5-devel hdf5)
endif()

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
function(riffle_import name header library apt dnf conda)
  find_path(${name}_INCLUDE_DIR ${header} PATH_SUFFIXES ${ARGN})
  find_library(${name}_LIBRARY ${library})
  if(NOT ${name}_INCLUDE_DIR OR NOT ${name}_LIBRARY)
    riffle_note_missing(lib${library} ${apt} ${dnf} ${conda})
  endif()
  add_library(${name} UNKNOWN IMPORTED)
  set_target_properties(${name} PROPERTIES IMPORTED_LOCATION ${${name}_LIBRARY}
                        INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
endfunction()

riffle_import(Hwloc hwloc.h hwloc libhwloc-dev hwloc-devel libhwloc)
riffle_import(JsonC json-c/json.h json-c libjson-c-dev json-c-devel json-c)
riffle_import(Deflate libdeflate.h deflate libdeflate-dev libdeflate-devel libdeflate)
riffle_import(Zlib zlib.h z zlib1g-dev zlib-devel zlib)
riffle_import(Zstd zstd.h zstd libzstd-dev libzstd-devel zstd)
riffle_import(Lz4 lz4.h lz4 liblz4-dev lz4-devel lz4-c)
riffle_import(Lzf lzf.h lzf liblzf-dev liblzf-devel liblzf liblzf)
riffle_import(Blosc blosc.h blosc libblosc-dev blosc-devel blosc)

foreach(list name apt dnf conda)
  get_property(missing_${list} GLOBAL PROPERTY riffle_missing_${list})
endforeach()
if(missing_name)
  message(FATAL_ERROR "Riffle needs these libraries, with their headers:${missing_name}\n"
          " Debian or Ubuntu: sudo apt install${missing_apt}\n"
          " Fedora, or RHEL with EPEL: sudo dnf install${missing_dnf}\n"
          " Without root: conda install -c conda-forge${missing_conda}\n"
          "Name the prefixes of any that are elsewhere in CMAKE_PREFIX_PATH. "
          "A wheel of Riffle needs none of them.")
endif()

# The libraries of CUDA and NCCL are loaded when a GPU is used. Their headers are used where they are
# found, and otherwise Riffle's own declarations.
if(RIFFLE_CUDA)
  find_package(CUDAToolkit 12.0 QUIET)
endif()
if(CUDAToolkit_FOUND)
  find_path(Nccl_INCLUDE_DIR nccl.h HINTS ${CUDAToolkit_INCLUDE_DIRS} ENV NCCL_ROOT
            PATH_SUFFIXES include)
  set(RIFFLE_NVIDIA_HEADERS ${CUDAToolkit_INCLUDE_DIRS})
  message(STATUS "Riffle: CUDA ${CUDAToolkit_VERSION}, NCCL headers: ${Nccl_INCLUDE_DIR}")
elseif(RIFFLE_CUDA)
  message(STATUS "Riffle: no CUDA toolkit, so a GPU will need NVRTC from pip or the library path")
else()
  message(STATUS "Riffle: building for CPUs only")
endif()
if(Nccl_INCLUDE_DIR)
  list(APPEND RIFFLE_NVIDIA_HEADERS ${Nccl_INCLUDE_DIR})
else()
  list(APPEND RIFFLE_NVIDIA_HEADERS ${CMAKE_CURRENT_LIST_DIR}/nvidia)
endif()
