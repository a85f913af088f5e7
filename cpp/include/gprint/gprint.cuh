// gprint for CUDA C++17: printing, logging and asserts in kernels. docs/cpp.md is the manual.
//
// A format is a string literal, and is checked against the arguments' types at compile time.
// Arguments are evaluated once, from left to right, and not at all if the call is filtered out.
//
// -DGPRINT_OFF compiles all calls out but the asserts. -DGPRINT_MAX_LEVEL=n does so for the levels
// past n, from 1 (error) to 5 (trace).
#pragma once

#ifndef __cpp_if_constexpr
#error "gprint's macros need C++17: compile with -std=c++17"
#else

#ifdef GPRINT_EMULATOR
#include <cuda_runtime.h>
#endif

#include "detail/call.cuh"
#include "detail/each.hpp"
#include "detail/printf_call.cuh"

#ifndef __CUDACC_RTC__
#include "detail/launch.cuh"
#include "gprint.hpp"
#ifdef __CUDACC__
#include "detail/unit.cuh"
#endif
#endif

/// Prints as C's printf does, with any number of arguments.
#if defined(GPRINT_DETAIL_OLD_GPU) && !defined(GPRINT_OFF)
#define GPRINTF(...) static_cast<void>(printf(__VA_ARGS__))
#else
#define GPRINTF(...)                                                                        \
  GPRINT_DETAIL_LOG(Printf, ::gprint::detail::wire::Kind::CppPrintf, 0, #__VA_ARGS__, true, \
                    __VA_ARGS__)
#endif

/// Prints a line, with the grammar of std::format.
#define GPRINTLN(...) GPRINT_DETAIL_MESSAGE(CppPrintln, 0, #__VA_ARGS__, __VA_ARGS__)

/// Prints part of a line. The host joins a thread's pieces, so other threads never cut in.
#define GPRINT(...) GPRINT_DETAIL_MESSAGE(CppPrint, 0, #__VA_ARGS__, __VA_ARGS__)

/// Each logs a line at its level, with the grammar of std::format.
#define GERROR(...) GPRINT_DETAIL_MESSAGE(CppLog, 1, #__VA_ARGS__, __VA_ARGS__)
#define GWARN(...) GPRINT_DETAIL_MESSAGE(CppLog, 2, #__VA_ARGS__, __VA_ARGS__)
#define GINFO(...) GPRINT_DETAIL_MESSAGE(CppLog, 3, #__VA_ARGS__, __VA_ARGS__)
#define GDEBUG(...) GPRINT_DETAIL_MESSAGE(CppLog, 4, #__VA_ARGS__, __VA_ARGS__)
#define GTRACE(...) GPRINT_DETAIL_MESSAGE(CppLog, 5, #__VA_ARGS__, __VA_ARGS__)

/// `GASSERT(condition)` or `GASSERT(condition, format, values...)` stops the launch unless the
/// condition holds, and the host's `sync` reports it. No filter, NDEBUG or full ring hides it.
#define GASSERT(...) GPRINT_DETAIL_ASSERT(#__VA_ARGS__, __VA_ARGS__, )

/// `GASSERT_EQ(left, right)` is `GASSERT(left == right)`, and shows both values. It too may have a
/// message.
#define GASSERT_EQ(...) GPRINT_DETAIL_COMPARE(==, #__VA_ARGS__, __VA_ARGS__, )

/// The same for `left != right`.
#define GASSERT_NE(...) GPRINT_DETAIL_COMPARE(!=, #__VA_ARGS__, __VA_ARGS__, )

/// `GDISP(value)` shows a number, string, array or view as MATLAB's disp does. A second argument is
/// its `format`: short, long, short_g, long_g, short_e or long_e.
#define GDISP(...) GPRINT_DETAIL_DISP(#__VA_ARGS__, __VA_ARGS__, , )

/// Prints as MATLAB's fprintf does: C's conversions, repeated over arrays in column order.
#define GFPRINTF(...) GPRINT_DETAIL_MESSAGE(Fprintf, 0, #__VA_ARGS__, __VA_ARGS__)

/// Sends an array or view of any size to the host, which saves it as a .npy or .mat file.
#define GSAVE(name, ...)                                                                        \
  GPRINT_DETAIL_LOG(Log, ::gprint::detail::wire::Kind::Save, 0, #name ", " #__VA_ARGS__, false, \
                    "", name, __VA_ARGS__)

/// Shows an expression and its value, with the line, block and thread. It always evaluates the
/// expression, and gives its value. `GDBG()` shows only that the thread came by.
#define GDBG(...)                                         \
  ::gprint::detail::dbg<GPRINT_DETAIL_IS_COMPILED_IN(0)>( \
      GPRINT_DETAIL_SITE_VALUE(CppDbg, "", #__VA_ARGS__))(__VA_ARGS__)

/// Stops in cuda-gdb, or on the emulator in the host's debugger. It does nothing unless the host
/// switches it on (GPRINT_BREAK=1) and the thread is in focus.
#if defined(GPRINT_DETAIL_HAS_RING) && !defined(GPRINT_OFF)
#define GBREAK()                                                        \
  do {                                                                  \
    if (::gprint::detail::writer::breaks()) GPRINT_DETAIL_BREAKPOINT(); \
  } while (false)
#else
#define GBREAK() static_cast<void>(0)
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): `Type` is a type.

/// Lets a struct be logged: `GPRINT_FORMAT(Particle, position, age);` lists up to 64 members. It
/// stands in the struct's namespace or the global one. It may follow `template <class Ty>`, and
/// inside a class with private members, `friend`.
#define GPRINT_FORMAT(Type, ...) \
  GPRINT_DETAIL_MEMBERS(Type, false, "", #__VA_ARGS__, GPRINT_DETAIL_EACH(value., __VA_ARGS__))

/// Gives a type a text of its own: `GPRINT_FORMAT_WITH(Fraction, "{}/{}", value.top,
/// value.bottom);`. It stands where `GPRINT_FORMAT` does.
#define GPRINT_FORMAT_WITH(Type, format, ...) \
  GPRINT_DETAIL_MEMBERS(Type, true, format, #__VA_ARGS__, __VA_ARGS__)

/// Logs a type as another value, which takes its spec: `GPRINT_FORMAT_AS(Meters, value.count());`.
/// It stands where `GPRINT_FORMAT` does.
#define GPRINT_FORMAT_AS(Type, ...)                                                               \
  GPRINT_DETAIL_SHARED inline auto gprint_detail_as(::GprintDetailKey<Type>, const Type& value) { \
    return __VA_ARGS__;                                                                           \
  }

#define GPRINT_DETAIL_MEMBERS(Type, has_format, own_format, text, ...)                     \
  GPRINT_DETAIL_SHARED inline auto gprint_detail_members(::GprintDetailKey<Type>,          \
                                                         const Type& value) {              \
    struct GprintNames {                                                                   \
      enum : bool { kHasFormat = (has_format) };                                           \
      GPRINT_DETAIL_SHARED static constexpr const char* type() { return #Type; }           \
      GPRINT_DETAIL_SHARED static constexpr const char* format() { return "" own_format; } \
      GPRINT_DETAIL_SHARED static constexpr const char* members() { return text; }         \
    };                                                                                     \
    return [&value](const auto& members_visitor) {                                         \
      return members_visitor(GprintNames{}, __VA_ARGS__);                                  \
    };                                                                                     \
  }

/// Makes an enum print its names: `GPRINT_FORMAT_ENUM(Color, red, green);` lists up to 64.
#define GPRINT_FORMAT_ENUM(Type, ...)                                                      \
  GPRINT_DETAIL_SHARED constexpr auto gprint_detail_enumerators(::GprintDetailKey<Type>) { \
    return ::gprint::detail::list_enumerators(#Type, #__VA_ARGS__,                         \
                                              GPRINT_DETAIL_EACH(Type::, __VA_ARGS__));    \
  }

// NOLINTEND(bugprone-macro-parentheses)

#endif  // C++17
