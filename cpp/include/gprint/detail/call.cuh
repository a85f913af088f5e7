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

/// Deduces the types of the arguments that follow a format.
template <class... Arg>
struct Arguments {
  GPRINT_DETAIL_SHARED constexpr Arguments(const char* /*format*/, const Arg&... /*values*/) {}
  GPRINT_DETAIL_SHARED constexpr Arguments() {}
};

template <class... Arg>
GPRINT_DETAIL_SHARED constexpr Types<typename Taken<Arg>::Type...>* types_of(
    Arguments<Arg...> /*all*/) {
  return nullptr;
}

/// A call's descriptor, and what a call does with it on a GPU, on the emulator and on the host.
template <class Site, class... Arg>
struct Described {
  static constexpr auto kCard =
      describe<room_for<Arg...>(Site::place().text_bytes), Arg...>(Site::place());
  // NVRTC would put each static member in the image, and puts no enumerator there.
  enum : u64 {
    kLevel = Site::place().level,
    kLength = kCard.length,
    kPlace = kCard.words[wire::card::kPlace],
    kLimit = takes_numeric_arrays(Site::place().kind) ? kNoLimit : wire::types::kMaxSlice,
  };
  static_assert(kLength <= wire::descriptor::kMaxBytes,
                "gprint: this call's format and names exceed 64 KiB; split it into several calls");

  // A thread makes a record if both of these hold. Each is tested by an `if` of its own: nvcc gives
  // `&&` a variable and two more branches, which slow the compilation of many calls.
  GPRINT_DETAIL_SHARED_INLINE static bool level_is_on() {
#if defined(__CUDA_ARCH__)
    return writer::level_is_on(kLevel);
#elif defined(GPRINT_EMULATOR)
    return writer::level_is_on(kLevel) || !emulator::is_running();
#else
    return true;
#endif
  }

  /// It spends the place's budget.
  GPRINT_DETAIL_SHARED_INLINE static bool passes_filters() {
#if defined(__CUDA_ARCH__)
    return writer::passes_filters(kPlace);
#elif defined(GPRINT_EMULATOR)
    return !emulator::is_running() || (announce(), writer::passes_filters(kPlace));
#else
    return true;
#endif
  }

  /// `asked` is 0, or the writer's `kFilter` if `passes_filters` has yet to be done.
  GPRINT_DETAIL_ENCODER static void write([[maybe_unused]] u32 asked, Passed<Arg>... values) {
#if defined(__CUDA_ARCH__)
    Record<Arg...>::template send<kLimit>(asked, card_of<Described>(), values...);
#else
#ifdef GPRINT_EMULATOR
    if (emulator::is_running()) {
      if (asked != 0) announce();
      return Record<Arg...>::template send<kLimit>(asked, card_of<Described>(), values...);
    }
#elif defined(__CUDA__)
    static_cast<void>(&listed<Described>);
#endif
    Record<Arg...>::print(descriptor_of<Described>(), kLength, kLimit, values...);
#endif
  }

  GPRINT_DETAIL_SHARED_INLINE static void write_if_wanted(Passed<Arg>... values) {
    if (level_is_on()) write(wire::request::kFilter, values...);
  }

#ifdef GPRINT_DETAIL_HAS_RING
  /// Hands a failure's report to the host, and waits for those of other threads.
  GPRINT_DETAIL_ENCODER static void report(Passed<Arg>... values) {
    Record<Arg...>::template send<wire::types::kMaxFailureSlice>(wire::request::kFail,
                                                                 card_of<Described>(), values...);
  }
#endif

  [[noreturn]] GPRINT_DETAIL_SHARED_INLINE static void fail(Passed<Arg>... values) {
#if defined(__CUDA_ARCH__)
    report(values...);
    writer::trap();
#else
#ifdef GPRINT_EMULATOR
    if (emulator::is_running()) {
      report(values...);
      writer::trap();
    }
#endif
    Record<Arg...>::print(descriptor_of<Described>(), kLength, wire::types::kMaxSlice, values...);
    __builtin_abort();
#endif
  }

#ifdef GPRINT_EMULATOR
  static void announce() { emulator::announce(kPlace, descriptor_of<Described>(), kLength); }
#endif
};

/// Whether the compiler itself is running the code. A call is then passed over, and so may stand in
/// a `constexpr` function.
GPRINT_DETAIL_SHARED_INLINE constexpr bool is_constant() {
  return __builtin_is_constant_evaluated();
}

/// What stands in for a call that is compiled out.
struct CompiledOut {
  template <class... Arg>
  GPRINT_DETAIL_SHARED explicit CompiledOut(const Arg&... /*arguments*/) {}
  GPRINT_DETAIL_SHARED static bool level_is_on() { return false; }
  GPRINT_DETAIL_SHARED static bool passes_filters() { return false; }
};

/// Making one logs its arguments.
template <class Site, class TypeList>
struct Log;
template <class Site, class... Arg>
struct Log<Site, Types<Arg...>*> : Described<Site, Arg...> {
  GPRINT_DETAIL_SHARED_INLINE Log() { Log::write(0); }
  GPRINT_DETAIL_SHARED_INLINE Log(const char* /*format*/, Passed<Arg>... values) {
    Log::write(0, values...);
  }
};

/// Making one reports a failed `GASSERT`.
template <class Site, class TypeList>
struct Fail;
template <class Site, class... Arg>
struct Fail<Site, Types<Arg...>*> : Described<Site, Arg...> {
  [[noreturn]] GPRINT_DETAIL_SHARED_INLINE Fail() { Fail::fail(); }
  [[noreturn]] GPRINT_DETAIL_SHARED_INLINE Fail(const char* /*format*/, Passed<Arg>... values) {
    Fail::fail(values...);
  }
};

/// Making one reports a failed `GASSERT_EQ` or `GASSERT_NE`.
template <class Site, class TypeList, class Left, class Right>
struct FailComparison;
template <class Site, class... Arg, class Left, class Right>
struct FailComparison<Site, Types<Arg...>*, const Left, const Right>
    : Described<Site, Arg..., Left, Right> {
  [[noreturn]] GPRINT_DETAIL_SHARED_INLINE FailComparison(Passed<Left> left, Passed<Right> right) {
    FailComparison::fail(left, right);
  }
  [[noreturn]] GPRINT_DETAIL_SHARED_INLINE FailComparison(Passed<Left> left, Passed<Right> right,
                                                          const char* /*format*/,
                                                          Passed<Arg>... values) {
    FailComparison::fail(values..., left, right);
  }
};

/// What `GDBG` calls.
template <class Site, bool kIsCompiledIn>
struct Dbg {
  template <class... Arg>
  GPRINT_DETAIL_SHARED_INLINE static void log([[maybe_unused]] Passed<Arg>... values) {
    static_assert(check_call<Site>(static_cast<Types<Arg...>*>(nullptr)));
    if constexpr (kIsCompiledIn) Described<Site, Arg...>::write_if_wanted(values...);
  }

  GPRINT_DETAIL_SHARED_INLINE void operator()() const { log<>(); }

  template <class Ty>
  GPRINT_DETAIL_SHARED_INLINE Ty operator()(Ty value) const {
    log<Ty>(value);
    return value;
  }

  template <class Ty, Size kExtent>
  GPRINT_DETAIL_SHARED_INLINE auto& operator()(Ty (&array)[kExtent]) const {
    log<Ty[kExtent]>(array);
    return array;
  }

  template <class Arg, class Other, class... Rest>
  GPRINT_DETAIL_SHARED Arg operator()(Arg first, const Other& /*second*/,
                                      const Rest&... /*rest*/) const {
    static_assert(kNever<Arg>, "gprint: GDBG takes one expression; use a call for each");
    return first;
  }
};

template <bool kIsCompiledIn, class Site>
GPRINT_DETAIL_SHARED_INLINE Dbg<Site, kIsCompiledIn> dbg(Site /*site*/) {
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
  static_assert((kind) == ::gprint::detail::wire::Kind::CppPrintf ||                        \
                    !::gprint::detail::has_inner_nul("" format, sizeof("" format)),         \
                "gprint: a format can't hold a NUL; pass '\\0' as an argument");            \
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

/// Declares `gprint_types`, and checks them against `GprintSite`. Unlike `decltype`, a branch that
/// is never taken may hold a lambda.
#define GPRINT_DETAIL_TYPES(...)                                                              \
  [[maybe_unused]] auto* gprint_types =                                                       \
      false ? ::gprint::detail::types_of(::gprint::detail::Arguments{__VA_ARGS__}) : nullptr; \
  static_assert(                                                                              \
      ::gprint::detail::check_call<GprintSite>(static_cast<decltype(gprint_types)>(nullptr)))

/// Logs if the filters allow it. The last arguments are a format, and the values.
#define GPRINT_DETAIL_LOG(Call, kind, level, text, has_format, ...)                        \
  do {                                                                                     \
    GPRINT_DETAIL_SITE(GprintSite, kind, level, GPRINT_DETAIL_FIRST(__VA_ARGS__, ), text,  \
                       has_format);                                                        \
    GPRINT_DETAIL_TYPES(__VA_ARGS__);                                                      \
    if constexpr (GPRINT_DETAIL_IS_COMPILED_IN(level)) {                                   \
      using GprintCall =                                                                   \
          ::gprint::detail::If<GPRINT_DETAIL_IS_COMPILED_IN(level),                        \
                               ::gprint::detail::Call<GprintSite, decltype(gprint_types)>, \
                               ::gprint::detail::CompiledOut>;                             \
      if (::gprint::detail::is_constant()) break;                                          \
      if (!GprintCall::level_is_on()) break;                                               \
      if (GprintCall::passes_filters()) static_cast<void>(GprintCall{__VA_ARGS__});        \
    }                                                                                      \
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
