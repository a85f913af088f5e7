# One program, from the same sources for the emulator and for a GPU. See harness.cuh.
file(GLOB sources CONFIGURE_DEPENDS *.cu)
gprint_test_program(cpp_suite main.cpp ${sources})
find_package(Threads REQUIRED)
target_link_libraries(cpp_suite PRIVATE Threads::Threads)
if(NOT GPRINT_TEST_GPU)
  # A test of this file runs it under gdb.
  set_source_files_properties(emulator.cu PROPERTIES COMPILE_OPTIONS "-g;-O0")
else()
  # One of its functions recurses.
  set_source_files_properties(builds.cu PROPERTIES COMPILE_OPTIONS -Xptxas=--suppress-stack-size-warning)
  # Its kernels use std::string_view.
  set_source_files_properties(classes.cu PROPERTIES COMPILE_OPTIONS --expt-relaxed-constexpr)
endif()
add_test(NAME suite COMMAND cpp_suite)
install(TARGETS cpp_suite DESTINATION .)
