file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX /main\\.c$)
add_library(riffle_cli OBJECT ${sources}) # the Python package's command runs it too
target_link_libraries(riffle_cli PUBLIC riffle_base)
add_executable(riffle main.c)
target_link_libraries(riffle PRIVATE riffle_cli)
if(SKBUILD) # a wheel has the shared library anyway
  target_link_libraries(riffle PRIVATE libriffle)
else() # with the library inside, a copy of this one file runs on another node
  target_link_libraries(riffle PRIVATE riffle_api)
endif()
