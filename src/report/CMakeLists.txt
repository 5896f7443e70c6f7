file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(riffle_report STATIC ${sources})
target_link_libraries(riffle_report PUBLIC riffle_runner PRIVATE JsonC)
