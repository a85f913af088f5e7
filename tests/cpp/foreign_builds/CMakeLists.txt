# The headers in builds that were not made for them: with macros of any name, and an older standard.
cmake_path(SET include NORMALIZE ${gprint_DIR}/../../../include)

# capitals.h defines, as nonsense, every word in capitals that the headers have, but for the macros
# that are gprint's, CUDA's or C's own.
file(GLOB_RECURSE headers ${include}/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
foreach(header IN LISTS headers)
  file(READ ${header} text)
  string(REGEX MATCHALL "[A-Za-z0-9_]+" words "${text}")
  list(FILTER words INCLUDE REGEX "^[A-Z]([A-Z0-9_]*[A-Z0-9])?$")
  list(APPEND capitals ${words})
endforeach()
list(REMOVE_DUPLICATES capitals)
list(FILTER capitals EXCLUDE REGEX "^(G.|CUDA|M_|CLOCK_|NULL$|NAN$|NDEBUG$|INFINITY$)")
list(TRANSFORM capitals REPLACE ".+" "#define \\0 ?\n")
list(JOIN capitals "" capitals)
file(CONFIGURE OUTPUT capitals.h CONTENT "${capitals}")

function(header_test name)
  add_test(NAME ${name} COMMAND ${ARGN} -I${include} -I${CMAKE_CURRENT_BINARY_DIR})
endfunction()

file(GLOB stand_ins ${include}/gprint/emulator/*.h ${include}/gprint/emulator/cooperative_groups/*)
list(TRANSFORM stand_ins PREPEND "-include;")
header_test(macros_on_the_emulator ${CMAKE_CXX_COMPILER} -std=c++17 -fsyntax-only -DGPRINT_EMULATOR
  -I${include}/gprint/emulator -include capitals.h ${stand_ins} -include gprint/printf.cuh
  -include gprint_emulator/unedited.cuh -xc++ /dev/null)

set(older ${CMAKE_CXX_COMPILER} -std=c++11 -fsyntax-only -Wall -Werror -xc++ /dev/null -include)
header_test(older_keeps_printf ${older} gprint/printf.cuh)
header_test(older_is_told ${older} gprint/printf.cuh)
set_tests_properties(older_is_told PROPERTIES PASS_REGULAR_EXPRESSION "keeps CUDA's own printf")
foreach(header gprint.cuh gprint.hpp)
  header_test(older_${header} ${older} gprint/${header})
  set_tests_properties(older_${header} PROPERTIES
    PASS_REGULAR_EXPRESSION "compile with -std=c..17" FAIL_REGULAR_EXPRESSION "error: .*error: ")
endforeach()

find_package(CUDAToolkit QUIET)
if(TARGET CUDA::nvrtc)
  add_executable(nvrtc_headers nvrtc_headers.cpp)
  target_link_libraries(nvrtc_headers PRIVATE CUDA::nvrtc)
  header_test(nvrtc_headers nvrtc_headers -std=c++17)
else()
  add_test(NAME nvrtc COMMAND echo "skipped: there is no CUDA toolkit with NVRTC")
  set_tests_properties(nvrtc PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
endif()
