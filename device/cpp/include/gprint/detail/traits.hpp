// Function qualifiers and type traits. NVRTC has no <type_traits> or <utility>.
#pragma once

#include "ring/base.cuh"

#ifdef __CUDACC__
/// A function for both the host and the device.
#define GPRINT_DETAIL_SHARED __host__ __device__
/// The same, compiled into its callers.
#define GPRINT_DETAIL_SHARED_INLINE __host__ __device__ __forceinline__
#else
#define GPRINT_DETAIL_SHARED
#define GPRINT_DETAIL_SHARED_INLINE inline
#endif

#ifdef __CUDA_ARCH__
/// A function for both, of which all the calls in a module share one copy.
#define GPRINT_DETAIL_SHARED_OUTLINE __host__ __device__ __noinline__ inline
#else
#define GPRINT_DETAIL_SHARED_OUTLINE GPRINT_DETAIL_SHARED inline
#endif

namespace gprint::detail {

using i64 = long long;
using Size = decltype(sizeof(0));

template <class A, class B>
inline constexpr bool IS_SAME = false;
template <class A>
inline constexpr bool IS_SAME<A, A> = true;

/// False, but only once `T` is known: for a `static_assert` in a template.
template <class T>
inline constexpr bool NEVER = false;

template <bool CONDITION, class Then, class Else>
struct Choice {
  using Type = Then;
};
template <class Then, class Else>
struct Choice<false, Then, Else> {
  using Type = Else;
};
template <bool CONDITION, class Then, class Else>
using If = typename Choice<CONDITION, Then, Else>::Type;

/// `void`, if the types are well formed.
template <class...>
using IfValid = void;

template <class T>
struct Unqualified {
  using Type = T;
};
template <class T>
struct Unqualified<const T> : Unqualified<T> {};
template <class T>
struct Unqualified<volatile T> : Unqualified<T> {};
template <class T>
struct Unqualified<const volatile T> : Unqualified<T> {};
template <class T>
struct Unqualified<T* __restrict__> : Unqualified<T*> {};
/// `T` without `const`, `volatile` or `__restrict__`.
template <class T>
using Bare = typename Unqualified<T>::Type;

/// How a call takes an argument of type `T`: `Type` is what it logs, and `Parameter` how it is
/// passed. Small values are copied. A reference would keep a variable in memory, and device code
/// may not refer to a `constexpr` variable of the host's.
template <class T>
struct Taken {
  using Type = Bare<T>;
  using Parameter = If<sizeof(T) <= 32 && __is_trivially_copyable(Type), Type, const Type&>;
};
template <class T, Size N>
struct Taken<T[N]> {
  using Type = T[N];
  using Parameter = const T (&)[N];
};
/// An array of unknown length, such as `extern __shared__`, is its address.
template <class T>
struct Taken<T[]> : Taken<const T*> {};
template <class T>
using Passed = typename Taken<T>::Parameter;

template <u32... I>
struct Indices {};

template <class Half, bool IS_ODD>
struct Doubled;
template <u32... I, bool IS_ODD>
struct Doubled<Indices<I...>, IS_ODD> {
  static constexpr u32 HALF = sizeof...(I);
  using Type = If<IS_ODD, Indices<I..., (HALF + I)..., 2 * HALF>, Indices<I..., (HALF + I)...>>;
};

/// Its `Type` is `Indices<0, ..., N - 1>`.
template <u32 N>
struct IndicesBelow : Doubled<typename IndicesBelow<N / 2>::Type, N % 2 == 1> {};
template <>
struct IndicesBelow<0> {
  using Type = Indices<>;
};

}  // namespace gprint::detail
