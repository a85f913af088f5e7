# Calls that are compiled out leave the PTX as it was. This needs nvcc and no GPU, so the build checks it.
if(NOT GPRINT_TEST_GPU)
  return()
endif()

foreach(variant WITH_CALLS WITHOUT_CALLS)
  add_library(ptx_${variant} OBJECT kernel.cu)
  set_target_properties(ptx_${variant} PROPERTIES CUDA_PTX_COMPILATION ON CUDA_ARCHITECTURES 75)
  target_compile_definitions(ptx_${variant} PRIVATE GPRINT_OFF ${variant})
  target_link_libraries(ptx_${variant} PRIVATE gprint::gprint)
endforeach()

add_custom_target(
  compiled_out_leaves_the_ptx ALL
  COMMAND diff $<TARGET_OBJECTS:ptx_WITH_CALLS> $<TARGET_OBJECTS:ptx_WITHOUT_CALLS>
  DEPENDS ptx_WITH_CALLS ptx_WITHOUT_CALLS)
