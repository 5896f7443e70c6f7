file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(riffle_io STATIC ${sources})
target_link_libraries(riffle_io PUBLIC riffle_base PRIVATE HDF5::HDF5)
if(HDF5_IS_PARALLEL)
  target_link_libraries(riffle_io PRIVATE MPI::MPI_C) # its hdf5.h includes mpi.h
endif()
target_compile_options(riffle_io PRIVATE -fopenmp-simd)
