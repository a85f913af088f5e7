// What the macros expand to.
//
// Each macro defines a local `Site` type, whose `place()` gives the call's `Place`. It learns the
// arguments' types without evaluating them, since the descriptor needs those and the filters come
// first. The arguments then go to a constructor in braces, which evaluates them from left to right
// under every compiler.
#pragma once

#include "checks.cuh"
#include "record.cuh"

#ifndef GPRINT_MAX_LEVEL
#define GPRINT_MAX_LEVEL 5
#endif

namespace gprint::detail {

/// A list of types. It is passed as a null pointer.
template <class... A>
struct Types;

/// Deduces the types of the arguments that follow a format.
template <class... A>
struct Arguments {
  GPRINT_DETAIL_SHARED constexpr Arguments(const char* /*format*/, const A&... /*values*/) {}
  GPRINT_DETAIL_SHARED constexpr Arguments() {}
};

template <class... A>
GPRINT_DETAIL_SHARED constexpr Types<typename Taken<A>::Type...>* types_of(
    Arguments<A...> /*all*/) {
  return nullptr;
}

/// A call's constants.
template <class Site, class... A>
struct Described {
  static constexpr wire::Kind KIND = Site::place().kind;
  static constexpr u32 LEVEL = Site::place().level;
  static constexpr auto DESCRIPTOR =
      describe<room_for<A...>(Site::place().text_bytes), A...>(Site::place());
  static constexpr u32 LENGTH = DESCRIPTOR.length;
  static constexpr u64 SITE = DESCRIPTOR.site;
  static constexpr u64 PLACE = DESCRIPTOR.place;
  static_assert(LENGTH <= wire::descriptor::MAX_BYTES,
                "gprint: this call's format and names exceed 64 KiB; split it into several calls");

  /// Whether this thread is to make a record. It spends the place's budget.
  GPRINT_DETAIL_SHARED_INLINE static bool admits() {
#if defined(__CUDA_ARCH__)
    return ring::admits(LEVEL, PLACE);
#elif defined(GPRINT_EMULATOR)
    if (!emulator::is_running()) return true;
    return ring::level_is_on(LEVEL) && (announce(), ring::admits(LEVEL, PLACE));
#else
    return true;
#endif
  }

  GPRINT_DETAIL_SHARED_INLINE static void write(Passed<A>... values) {
    constexpr u64 limit = takes_numeric_arrays(KIND) ? ~u64{0} : wire::types::SLICE_LIMIT;
#if defined(__CUDA_ARCH__)
    keep_in_image<Described>(typename IndicesBelow<(LENGTH + 7) / 8>::Type{});
    Record<A...>::write(SITE, PLACE, limit, values...);
#else
#ifdef GPRINT_EMULATOR
    if (emulator::is_running()) return Record<A...>::write(SITE, PLACE, limit, values...);
#endif
    Record<A...>::print(in_memory<Described>.words, LENGTH, limit, values...);
#endif
  }

  [[noreturn]] GPRINT_DETAIL_SHARED_INLINE static void fail(Passed<A>... values) {
#if defined(__CUDA_ARCH__)
    keep_in_image<Described>(typename IndicesBelow<(LENGTH + 7) / 8>::Type{});
    Record<A...>::fail(SITE, values...);
#else
#ifdef GPRINT_EMULATOR
    if (emulator::is_running()) {
      announce();
      Record<A...>::fail(SITE, values...);
    }
#endif
    Record<A...>::print(in_memory<Described>.words, LENGTH, wire::types::SLICE_LIMIT, values...);
    __builtin_abort();
#endif
  }

#ifdef GPRINT_EMULATOR
  static void announce() { emulator::announce(SITE, in_memory<Described>.words, LENGTH); }
#endif
};

/// The same, once the format and the types have been checked.
template <class Site, class... A>
struct Checked : Described<Site, A...> {
  static constexpr grammar::Verdict VERDICT = check_place<A...>(Site::place());
  static_assert(grammar::Report<VERDICT.fault, VERDICT.argument>::done);
  static_assert(check_types<Described<Site, A...>::KIND, A...>());
};

/// Making one logs its arguments.
template <class Site, class TypeList>
struct Log;
template <class Site, class... A>
struct Log<Site, Types<A...>*> : Checked<Site, A...> {
  GPRINT_DETAIL_SHARED_INLINE Log() { Log::write(); }
  GPRINT_DETAIL_SHARED_INLINE Log(const char* /*format*/, Passed<A>... values) {
    Log::write(values...);
  }
};

/// Making one reports a failed `GASSERT`.
template <class Site, class TypeList>
struct Fail;
template <class Site, class... A>
struct Fail<Site, Types<A...>*> : Checked<Site, A...> {
  [[noreturn]] GPRINT_DETAIL_SHARED_INLINE Fail() { Fail::fail(); }
  [[noreturn]] GPRINT_DETAIL_SHARED_INLINE Fail(const char* /*format*/, Passed<A>... values) {
    Fail::fail(values...);
  }
};

/// Making one reports a failed `GASSERT_EQ` or `GASSERT_NE`.
template <class Site, class TypeList, class Left, class Right>
struct FailComparison;
template <class Site, class... A, class Left, class Right>
struct FailComparison<Site, Types<A...>*, const Left, const Right>
    : Checked<Site, A..., Left, Right> {
  [[noreturn]] GPRINT_DETAIL_SHARED_INLINE FailComparison(Passed<Left> left, Passed<Right> right) {
    FailComparison::fail(left, right);
  }
  [[noreturn]] GPRINT_DETAIL_SHARED_INLINE FailComparison(Passed<Left> left, Passed<Right> right,
                                                          const char* /*format*/,
                                                          Passed<A>... values) {
    FailComparison::fail(values..., left, right);
  }
};

/// What `GDBG` calls.
template <class Site, bool IS_COMPILED_IN>
struct Dbg {
  template <class... A>
  GPRINT_DETAIL_SHARED_INLINE static void log([[maybe_unused]] Passed<A>... values) {
    using Call = Checked<Site, A...>;
    if constexpr (Call::LENGTH != 0 && IS_COMPILED_IN) {
      if (Call::admits()) Call::write(values...);
    }
  }

  GPRINT_DETAIL_SHARED_INLINE void operator()() const { log<>(); }

  template <class T>
  GPRINT_DETAIL_SHARED_INLINE T operator()(T value) const {
    log<T>(value);
    return value;
  }

  template <class T, Size N>
  GPRINT_DETAIL_SHARED_INLINE auto& operator()(T (&array)[N]) const {
    log<T[N]>(array);
    return array;
  }

  template <class A, class B, class... Rest>
  GPRINT_DETAIL_SHARED A operator()(A first, const B& /*second*/, const Rest&... /*rest*/) const {
    static_assert(NEVER<A>, "gprint: GDBG takes one expression; use a call for each");
    return first;
  }
};

template <bool IS_COMPILED_IN, class Site>
GPRINT_DETAIL_SHARED_INLINE Dbg<Site, IS_COMPILED_IN> dbg(Site /*site*/) {
  return {};
}

/// The parameter of the macros' lambdas. Compilers number the lambdas of each signature apart, so
/// these leave the names of the user's alone.
struct InLambda {};

// The second argument of GDISP, after `DISP_`.
inline constexpr wire::Kind DISP_ = wire::Kind::Disp;
inline constexpr wire::Kind DISP_short = wire::Kind::DispShort;
inline constexpr wire::Kind DISP_long = wire::Kind::DispLong;
inline constexpr wire::Kind DISP_short_g = wire::Kind::DispShortG;
inline constexpr wire::Kind DISP_long_g = wire::Kind::DispLongG;
inline constexpr wire::Kind DISP_short_e = wire::Kind::DispShortE;
inline constexpr wire::Kind DISP_long_e = wire::Kind::DispLongE;

}  // namespace gprint::detail

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types, literals and lists.
#define GPRINT_DETAIL_FIRST(first, ...) first
#define GPRINT_DETAIL_QUOTE(...) #__VA_ARGS__

#ifdef GPRINT_OFF
#define GPRINT_DETAIL_IS_COMPILED_IN(level) false
#else
#define GPRINT_DETAIL_IS_COMPILED_IN(level) ((level) <= GPRINT_MAX_LEVEL)
#endif

/// Defines the site `Name`. The last arguments are those of `Place` from `has_format` on.
#define GPRINT_DETAIL_SITE(Name, kind, level, format, text, ...)                            \
  static_assert(::gprint::detail::starts_as_literal(GPRINT_DETAIL_QUOTE(format)),           \
                "gprint: the format must be a string literal; pass any other string as an " \
                "argument");                                                                \
  struct Name {                                                                             \
    GPRINT_DETAIL_SHARED static constexpr ::gprint::detail::Place place() {                 \
      return {kind,                                                                         \
              level,                                                                        \
              __LINE__,                                                                     \
              __FILE__,                                                                     \
              "" format,                                                                    \
              text,                                                                         \
              3 * sizeof(__FILE__) + sizeof("" format) + sizeof(text),                      \
              __VA_ARGS__};                                                                 \
    }                                                                                       \
  }

/// Declares `gprint_types`. Unlike `decltype`, a branch that is never taken may hold a lambda.
#define GPRINT_DETAIL_TYPES(...)        \
  [[maybe_unused]] auto* gprint_types = \
      false ? ::gprint::detail::types_of(::gprint::detail::Arguments{__VA_ARGS__}) : nullptr

/// Logs if the filters allow it. The last arguments are a format, and the values.
#define GPRINT_DETAIL_LOG(Call, kind, level, text, has_format, ...)                             \
  do {                                                                                          \
    GPRINT_DETAIL_SITE(GprintSite, kind, level, GPRINT_DETAIL_FIRST(__VA_ARGS__, ), text,       \
                       has_format);                                                             \
    GPRINT_DETAIL_TYPES(__VA_ARGS__);                                                           \
    using GprintCall = ::gprint::detail::Call<GprintSite, decltype(gprint_types)>;              \
    if constexpr (GPRINT_DETAIL_IS_COMPILED_IN(GprintCall::LEVEL) && GprintCall::LENGTH != 0) { \
      if (GprintCall::admits()) static_cast<void>(GprintCall{__VA_ARGS__});                     \
    }                                                                                           \
  } while (false)

#define GPRINT_DETAIL_MESSAGE(kind, level, text, ...) \
  GPRINT_DETAIL_LOG(Log, ::gprint::detail::wire::Kind::kind, level, text, true, __VA_ARGS__)

#define GPRINT_DETAIL_DISP(text, value, style, ...) \
  GPRINT_DETAIL_LOG(Log, ::gprint::detail::DISP_##style, 0, text, false, "", value)

// In the next two, the last arguments are the message, if there is one, and a trailing comma.
#define GPRINT_DETAIL_ASSERT(text, condition, ...)                                                \
  do {                                                                                            \
    if (condition) {                                                                              \
    } else {                                                                                      \
      GPRINT_DETAIL_SITE(GprintSite, ::gprint::detail::wire::Kind::CppAssert, 0,                  \
                         GPRINT_DETAIL_FIRST(__VA_ARGS__, ), text, true);                         \
      GPRINT_DETAIL_TYPES(__VA_ARGS__);                                                           \
      static_cast<void>(::gprint::detail::Fail<GprintSite, decltype(gprint_types)>{__VA_ARGS__}); \
    }                                                                                             \
  } while (false)

#define GPRINT_DETAIL_COMPARE(relation, text, left, right, ...)                              \
  do {                                                                                       \
    const auto gprint_left = (left);                                                         \
    const auto gprint_right = (right);                                                       \
    if (!(gprint_left relation gprint_right)) {                                              \
      GPRINT_DETAIL_SITE(GprintSite, ::gprint::detail::wire::Kind::CppAssertCompare, 0,      \
                         GPRINT_DETAIL_FIRST(__VA_ARGS__, ), text, true, " " #relation " "); \
      GPRINT_DETAIL_TYPES(__VA_ARGS__);                                                      \
      static_cast<void>(                                                                     \
          ::gprint::detail::FailComparison<GprintSite, decltype(gprint_types),               \
                                           decltype(gprint_left), decltype(gprint_right)>{   \
              gprint_left, gprint_right, __VA_ARGS__});                                      \
    }                                                                                        \
  } while (false)

/// A site with no format of the user's, as an expression.
#define GPRINT_DETAIL_SITE_VALUE(kind, format, text)                                         \
  [](::gprint::detail::InLambda) {                                                           \
    GPRINT_DETAIL_SITE(GprintInnerSite, ::gprint::detail::wire::Kind::kind, 0, format, text, \
                       false);                                                               \
    return GprintInnerSite{};                                                                \
  }({})
// NOLINTEND(bugprone-macro-parentheses)
