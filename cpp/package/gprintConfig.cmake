# gprint's CMake package. It finds its files from its own place, so the prefix can be moved.
#
#   gprint::gprint     for kernels that nvcc compiles
#   gprint::emulator   for kernels that the host's compiler builds for the emulator; needs no CUDA
#
# Both link libgprint.so, or libgprint.a if GPRINT_STATIC is set before find_package.
if(CMAKE_VERSION VERSION_LESS 3.18)
  set(gprint_FOUND FALSE)
  set(gprint_NOT_FOUND_MESSAGE "gprint needs CMake 3.18 or later")
  return()
elseif(TARGET gprint::gprint)
  return()
endif()

get_filename_component(_gprint_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

get_property(_gprint_languages GLOBAL PROPERTY ENABLED_LANGUAGES)
foreach(_gprint_target gprint::gprint gprint::emulator)
  if(GPRINT_STATIC)
    add_library(${_gprint_target} STATIC IMPORTED)
    set_target_properties(${_gprint_target} PROPERTIES
      IMPORTED_LOCATION "${_gprint_prefix}/lib/libgprint.a"
      INTERFACE_LINK_LIBRARIES "pthread;dl;m;rt;util")
  else()
    add_library(${_gprint_target} SHARED IMPORTED)
    set_target_properties(${_gprint_target} PROPERTIES
      IMPORTED_LOCATION "${_gprint_prefix}/lib/libgprint.so.0"
      IMPORTED_SONAME libgprint.so.0)
  endif()
  set_target_properties(${_gprint_target} PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${_gprint_prefix}/include")
  # CMake refuses a feature of a language that the project has not enabled.
  foreach(_gprint_language CXX CUDA)
    if(_gprint_language IN_LIST _gprint_languages)
      string(TOLOWER "${_gprint_language}_std_17" _gprint_feature)
      target_compile_features(${_gprint_target} INTERFACE ${_gprint_feature})
    endif()
  endforeach()
endforeach()

# These let gprint see the launches and waits of files that don't include it. The wrappers call
# libgprint, so that follows them once more.
get_target_property(_gprint_library gprint::gprint IMPORTED_LOCATION)
set_property(TARGET gprint::gprint APPEND PROPERTY
  INTERFACE_LINK_LIBRARIES "${_gprint_prefix}/lib/libgprint_calls.a" "${_gprint_library}")
set_target_properties(gprint::gprint PROPERTIES INTERFACE_LINK_OPTIONS "$<HOST_LINK:@WRAPS@>")


set_target_properties(gprint::emulator PROPERTIES
  INTERFACE_COMPILE_DEFINITIONS GPRINT_EMULATOR
  INTERFACE_INCLUDE_DIRECTORIES
    "${_gprint_prefix}/include/gprint/emulator;${_gprint_prefix}/include"
  # nvcc includes this header in every file, too. Kernels often read memory as another type, and
  # have `#pragma unroll`.
  INTERFACE_COMPILE_OPTIONS
    "$<$<COMPILE_LANGUAGE:CXX>:SHELL:-include cuda_runtime.h -fno-strict-aliasing -Wno-unknown-pragmas>"
  # __shared__ variables are aligned to more than a page.
  INTERFACE_LINK_OPTIONS "LINKER:-z,max-page-size=65536")

unset(_gprint_prefix)
unset(_gprint_languages)
unset(_gprint_feature)
unset(_gprint_library)
