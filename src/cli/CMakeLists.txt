file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(riffle ${sources})
if(SKBUILD) # a wheel has the shared library anyway
  target_link_libraries(riffle PRIVATE libriffle riffle_base)
else() # with the library inside, a copy of this one file runs on another node
  target_link_libraries(riffle PRIVATE riffle_api)
endif()
