file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(riffle_io STATIC ${sources})
target_link_libraries(riffle_io PUBLIC riffle_base PRIVATE hdf5::hdf5_hl HDF5::HDF5)
target_link_libraries(riffle_io PRIVATE Deflate Zlib Zstd Lz4 Lzf Blosc PUBLIC JsonC)
if(HDF5_IS_PARALLEL)
  target_link_libraries(riffle_io PRIVATE MPI::MPI_C) # its hdf5.h includes mpi.h
endif()
target_compile_options(riffle_io PRIVATE -fopenmp-simd)
