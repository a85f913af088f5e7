# The checkers' verdicts are static_asserts. The host's tests build and run oracle.cc.
add_library(format_faults OBJECT faults.cpp)
target_link_libraries(format_faults PRIVATE gprint::gprint)

if(NOT GPRINT_TEST_GPU)
  find_package(fmt REQUIRED)
  gprint_test_program(format_macros macros.cpp)
  target_link_libraries(format_macros PRIVATE fmt::fmt-header-only)
  add_test(NAME format_macros COMMAND format_macros)
endif()
