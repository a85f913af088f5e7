# The tests of the C and C++ code, against an installed gprint. `cargo xtask test cpp` runs them.
cmake_minimum_required(VERSION 3.25)
project(gprint_tests LANGUAGES C CXX)

option(GPRINT_TEST_GPU "Compile kernels with nvcc, and not for the emulator" OFF)
if(GPRINT_TEST_GPU)
  enable_language(CUDA)
endif()

find_package(gprint REQUIRED)
enable_testing()

# An installed test is in a bundle, whose libraries are in lib/.
set(CMAKE_INSTALL_RPATH "$ORIGIN;$ORIGIN/lib")
install(IMPORTED_RUNTIME_ARTIFACTS gprint::gprint LIBRARY DESTINATION lib)

set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# Compilers keep quiet about system headers, and gprint's must draw no warning either.
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)
add_compile_options(
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Werror>"
  "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings;-Xcompiler=-Wall,-Wextra,-Werror>")

# Builds a target's kernels for the GPU or for the emulator, whichever is being tested.
function(gprint_test_kernels target)
  if(GPRINT_TEST_GPU)
    target_link_libraries(${target} PRIVATE gprint::gprint)
  else()
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cu$")
    set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX)
    target_link_libraries(${target} PRIVATE gprint::emulator)
  endif()
endfunction()

# gprint_test_program(NAME SOURCE...) makes such an executable.
function(gprint_test_program name)
  add_executable(${name} ${ARGN})
  gprint_test_kernels(${name})
endfunction()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(folder IN LISTS folders)
  cmake_path(GET folder PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
