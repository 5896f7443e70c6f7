file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(riffle ${sources})
target_link_libraries(riffle PRIVATE riffle_runner riffle_io JsonC)

include(GNUInstallDirs)
install(TARGETS riffle)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/jobs ${PROJECT_SOURCE_DIR}/slurm USE_SOURCE_PERMISSIONS
        DESTINATION ${CMAKE_INSTALL_DATADIR}/riffle)
