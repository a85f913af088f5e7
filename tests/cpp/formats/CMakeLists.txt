# The checkers' verdicts are static_asserts. The host's tests build and run oracle.cc.
add_library(format_faults OBJECT faults.cpp)
target_link_libraries(format_faults PRIVATE gprint::gprint)
