# cmake -S . -B build -DCMAKE_PREFIX_PATH=<where gprint is installed> [-DEMULATE=ON]
cmake_minimum_required(VERSION 3.24)
project(demo LANGUAGES CXX)

option(EMULATE "Run the kernel on the CPU, with no CUDA" OFF)
if(NOT EMULATE)
  set(CMAKE_CUDA_ARCHITECTURES native CACHE STRING "The GPUs to compile for")
  enable_language(CUDA)
endif()
find_package(gprint REQUIRED)

add_executable(demo main.cu)
if(EMULATE)
  set_source_files_properties(main.cu PROPERTIES LANGUAGE CXX)
  target_link_libraries(demo PRIVATE gprint::emulator)
else()
  # With -G, cuda-gdb knows the kernel's variables.
  target_compile_options(demo PRIVATE $<$<CONFIG:Debug>:-G>)
  target_link_libraries(demo PRIVATE gprint::gprint)
endif()
