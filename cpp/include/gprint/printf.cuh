// Sends the printf and assert of the device code that follows through gprint. The host's are left
// alone. It includes <gprint/gprint.cuh>, and comes before the headers of other libraries.
//
// What compiled before still does, so a format is not checked here: the host reports a wrong one in
// the place of its text. As with any function, arguments are evaluated even if a filter hides the
// call.
#pragma once

#ifndef __CUDACC_RTC__
// These declare the names that become macros below, so they must come first.
#include <cassert>
#include <cstdio>
#endif

#ifdef __cpp_if_constexpr
#include "gprint.cuh"

#include "detail/literal.cuh"
#include "detail/mark.cuh"
#elif !defined(__CUDA_ARCH__) || defined(__CUDACC_RTC__)
// Said in one of nvcc's passes, and in a way that -Werror lets pass.
#pragma message("gprint needs -std=c++17, so this file keeps CUDA's own printf and assert")
#endif

#if defined(GPRINT_DETAIL_HAS_RING) && !defined(GPRINT_DETAIL_OLD_GPU)

#undef printf

namespace gprint::detail {

// The `Source` of each of these two sites has the text of the format's expression as its format.

/// A printf whose format is a literal, and so is in the descriptor.
template <class Source>
struct LiteralSite {
  static constexpr auto kFormat =
      read_literal<Source::place().text_bytes / 128 * 128 + 128>(Source::place().format);

  GPRINT_DETAIL_SHARED static constexpr Place place() {
    Place literal = Source::place();
    literal.kind = wire::Kind::CppPrintfLiteral;
    literal.format = kFormat.text;
    literal.has_format = true;
    return literal;
  }
};

/// A printf whose format is sent with each record.
template <class Source>
struct DynamicSite {
  GPRINT_DETAIL_SHARED static constexpr Place place() {
    Place dynamic = Source::place();
    dynamic.format = "";
    return dynamic;
  }
};

GPRINT_DETAIL_SHARED_OUTLINE grammar::StringUse find_string_use(const char* format, int index) {
  return grammar::string_use(format == nullptr ? "" : format, index);
}

/// Limits the value to what the format reads of it, if it is a string.
template <class Ty>
GPRINT_DETAIL_SHARED_INLINE void bound_by_format([[maybe_unused]] Ty& value,
                                                 [[maybe_unused]] const char* format,
                                                 [[maybe_unused]] int index,
                                                 [[maybe_unused]] const int* precisions,
                                                 [[maybe_unused]] int count) {
  if constexpr (kIsSame<Ty, CString>) {
    bound(value, find_string_use(format, index), precisions, count);
  }
}

template <class Source, class... Arg>
GPRINT_DETAIL_ENCODER void send_printf([[maybe_unused]] const char* format, Arg... values) {
  if constexpr (LiteralSite<Source>::kFormat.is_valid) {
    using Call = LiteralPrintf<LiteralSite<Source>, Arg...>;
    if (Call::level_is_on()) Call::send(wire::request::kFilter, values...);
  } else {
    using Call = Described<DynamicSite<Source>, CString, Arg...>;
    if (!Call::level_is_on() || !Call::passes_filters()) return;
    [[maybe_unused]] const int precisions[] = {precision_from(values)..., 0};
    [[maybe_unused]] int index = 0;
    (bound_by_format(values, format, index++, precisions, sizeof...(Arg)), ...);
    Call::write(0, format, values...);
  }
}

}  // namespace gprint::detail

/// The overload that a marked call finds. As CUDA's does, it gives the number of arguments, or -1
/// for a null format.
template <class Source, class... Arg>
GPRINT_DETAIL_SHARED_INLINE int printf(gprint::detail::Marked<Source>* /*site*/, const char* format,
                                       [[maybe_unused]] Arg... values) {
#ifdef GPRINT_EMULATOR
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-security"
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
  if (!gprint::detail::emulator::is_running()) return printf(format, values...);
#pragma GCC diagnostic pop
#endif
#ifndef GPRINT_OFF
  gprint::detail::send_printf<Source, gprint::detail::Printed<Arg>...>(format, values...);
#endif
  return format == nullptr ? -1 : static_cast<int>(sizeof...(Arg));
}

// For `std::printf`.
namespace std {
using ::printf;  // NOLINT(bugprone-std-namespace-modification)
}

#define GPRINT_DETAIL_QUOTE_EXPANDED(...) GPRINT_DETAIL_QUOTE(__VA_ARGS__)

// The name stays, so that a library's own printf, which gets the mark as a parameter, is still
// found.
#define printf(...)                                                                             \
  printf(GPRINT_DETAIL_MARKED(CppPrintfDynamic,                                                 \
                              GPRINT_DETAIL_QUOTE_EXPANDED(GPRINT_DETAIL_FIRST(__VA_ARGS__, )), \
                              #__VA_ARGS__, __VA_ARGS__))

#ifndef NDEBUG

/// What a failed `assert` calls. On a GPU it then ends the launch as CUDA's own does. A program
/// that looks for cudaErrorAssert still finds it, and one that has no logger still gets CUDA's
/// message.
template <class Site>
[[noreturn]] GPRINT_DETAIL_SHARED_INLINE void gprint_detail_assert_fail(
    Site* /*site*/, const char* claim, const char* file, unsigned line, const char* function) {
  using Call = gprint::detail::Described<Site, const char*>;
#ifdef GPRINT_EMULATOR
  if (!gprint::detail::emulator::is_running()) __assert_fail(claim, file, line, function);
  Call::fail(claim);
#else
  Call::report(claim);
#ifdef __CUDACC_RTC__
  __assertfail(claim, file, line, function, sizeof(char));
#else
  __assert_fail(claim, file, line, function);
#endif
  gprint::detail::writer::trap();
#endif
}

// The C library's `assert` expands to this name. `assert` itself would not stay replaced, since
// each #include <cassert> defines it anew.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
#define __assert_fail(...)   \
  gprint_detail_assert_fail( \
      GPRINT_DETAIL_MARKED(CppAssert, "assertion `{}` failed", "claim", __VA_ARGS__))

#ifdef __CUDACC_RTC__
#undef assert
#define assert(...) \
  ((__VA_ARGS__) ? static_cast<void>(0) : __assert_fail(#__VA_ARGS__, __FILE__, __LINE__, __func__))
#endif

#endif  // NDEBUG
#endif
