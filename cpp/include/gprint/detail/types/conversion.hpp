// What a class is logged as, if not as itself: what GPRINT_FORMAT_AS says, or the number that it
// converts to. Its own code makes that value, so gprint needs to know nothing of its bits.
#pragma once

#include "traits.hpp"

/// Being global, it makes the compiler look for the functions of `GPRINT_FORMAT` and its kin there
/// too, and not only in the type's own namespace.
template <class Ty>
struct GprintDetailKey {};

namespace gprint::detail {

template <class Ty, class... Among>
inline constexpr bool kIsAny = (kIsSame<Ty, Among> || ...);

/// By overloading, finds the type that a class converts to by itself. The pointers are here so that
/// they don't pass for a `bool`.
struct Implicit {
  // clang-format off
  template <class Ty> struct Is { using Type = Ty; };
  GPRINT_DETAIL_SHARED static Is<bool> pick(bool);
  GPRINT_DETAIL_SHARED static Is<char> pick(char);
  GPRINT_DETAIL_SHARED static Is<signed char> pick(signed char);
  GPRINT_DETAIL_SHARED static Is<short> pick(short);
  GPRINT_DETAIL_SHARED static Is<int> pick(int);
  GPRINT_DETAIL_SHARED static Is<long> pick(long);
  GPRINT_DETAIL_SHARED static Is<long long> pick(long long);
  GPRINT_DETAIL_SHARED static Is<unsigned char> pick(unsigned char);
  GPRINT_DETAIL_SHARED static Is<unsigned short> pick(unsigned short);
  GPRINT_DETAIL_SHARED static Is<unsigned> pick(unsigned);
  GPRINT_DETAIL_SHARED static Is<unsigned long> pick(unsigned long);
  GPRINT_DETAIL_SHARED static Is<unsigned long long> pick(unsigned long long);
  GPRINT_DETAIL_SHARED static Is<float> pick(float);
  GPRINT_DETAIL_SHARED static Is<double> pick(double);
  GPRINT_DETAIL_SHARED static Is<const char*> pick(const char*);
  GPRINT_DETAIL_SHARED static Is<const volatile void*> pick(const volatile void*);
  // clang-format on
};

template <class Ty>
using ImplicitOf = typename decltype(Implicit::pick(example<Ty>()))::Type;

/// Whether `Ty` has an `operator To`, explicit or not.
template <class Ty, class To, class = void>
inline constexpr bool kHasOperator = false;
template <class Ty, class To>
inline constexpr bool kHasOperator<Ty, To, IfValid<decltype(example<Ty>().operator To())>> = true;

/// Its `Type` is the first of `To` for which `Ty` has an operator, or `void`.
template <class Ty, class... To>
struct FirstOperator {
  using Type = void;
};
template <class Ty, class To, class... Rest>
struct FirstOperator<Ty, To, Rest...> {
  using Type = If<kHasOperator<Ty, To>, To, typename FirstOperator<Ty, Rest...>::Type>;
};

/// A reference class, such as thrust's, converts to its `value_type`.
template <class Ty>
using ReferredOf = typename FirstOperator<Ty, typename Ty::value_type>::Type;

/// Its `Type` is what the class converts to with the least loss, or `void`. An implicit conversion
/// is taken to lose nothing, unless it may drop a fraction. A `bool` loses the most.
template <class Ty>
struct Converted {
  using Own = Find<ImplicitOf, Ty>;
  /// A `float` holds every number of a class of two bytes.
  using Float = typename If<sizeof(Ty) <= 2, FirstOperator<Ty, float, double>,
                            FirstOperator<Ty, double, float>>::Type;
  using Integer = typename FirstOperator<Ty, long long, long, unsigned long long, unsigned long,
                                         int, unsigned, short, unsigned short>::Type;
  static constexpr bool kMayDropFraction =
      !kIsSame<Float, void> &&
      !kIsAny<Own, void, bool, float, double, const char*, const volatile void*>;
  static constexpr bool kIsOwnBest =
      !kIsAny<Own, void, bool> && (!kIsSame<Own, float> || sizeof(Ty) <= 4);
  using Best =
      If<kIsOwnBest, Own, OrElse<Float, OrElse<Integer, OrElse<Own, Find<ReferredOf, Ty>>>>>;
  /// Where the float may lose digits too, the user must choose.
  using Exact = If<sizeof(Ty) <= (kIsSame<Float, double> ? 4 : 2), Float, void>;
  using Type = If<kMayDropFraction, Exact, Best>;
};

template <class Ty>
using ChosenOf = decltype(gprint_detail_as(GprintDetailKey<Ty>{}, example<Ty>()));

/// The type of what `stand_in` gives, or `void`.
template <class Ty>
using StandIn = OrElse<Find<ChosenOf, Ty>, If<__is_class(Ty), typename Converted<Ty>::Type, void>>;

GPRINT_DETAIL_BEGIN_USERS_CODE
/// The value that is logged in place of `value`.
template <class Ty>
GPRINT_DETAIL_SHARED_INLINE auto stand_in(const Ty& value) {
  if constexpr (!kIsSame<Find<ChosenOf, Ty>, void>) {
    return gprint_detail_as(GprintDetailKey<Ty>{}, value);
  } else {
    return static_cast<StandIn<Ty>>(value);
  }
}
GPRINT_DETAIL_END_USERS_CODE

/// A number, or the one that stands in for it at last.
template <class Ty>
GPRINT_DETAIL_SHARED_INLINE auto plain_number(const Ty& value) {
  if constexpr (kIsSame<StandIn<Ty>, void>) {
    return value;
  } else {
    return plain_number(stand_in(value));
  }
}

}  // namespace gprint::detail
