# Stand-ins for NVIDIA's libraries. stand_in_cards.py puts them together.
set(libraries card idle_driver)
if(Nccl_INCLUDE_DIR)
  list(APPEND libraries idle_nccl)
endif()
foreach(library ${libraries})
  add_library(${library} SHARED ${library}.c)
  target_include_directories(${library} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS}
                             $<$<BOOL:${Nccl_INCLUDE_DIR}>:${Nccl_INCLUDE_DIR}>)
  target_compile_options(${library} PRIVATE -Wno-unused-parameter)
endforeach()

# Whatever has the name libdriver.so lies beneath the card: the idle driver, or NVIDIA's.
set_target_properties(idle_driver PROPERTIES OUTPUT_NAME driver)
set_target_properties(card PROPERTIES OUTPUT_NAME cuda SOVERSION 1 SKIP_BUILD_RPATH ON)
target_link_options(card PRIVATE LINKER:--no-as-needed)
target_link_libraries(card PRIVATE idle_driver ${CMAKE_DL_LIBS})
