// Function qualifiers and type traits. NVRTC has no <type_traits> or <utility>.
#pragma once

#include "../writer/base.cuh"

#ifdef __CUDACC__
/// A function for both the host and the device.
#define GPRINT_DETAIL_SHARED __host__ __device__
/// The same, compiled into its callers.
#define GPRINT_DETAIL_SHARED_INLINE __host__ __device__ __forceinline__
#else
#define GPRINT_DETAIL_SHARED
#define GPRINT_DETAIL_SHARED_INLINE inline
#endif

/// A function for both, of which all the calls in a unit share one copy.
#ifdef __CUDA_ARCH__
#define GPRINT_DETAIL_SHARED_OUTLINE __host__ GPRINT_DETAIL_OUTLINE
#else
#define GPRINT_DETAIL_SHARED_OUTLINE GPRINT_DETAIL_SHARED inline
#endif

/// A function for both that takes a call's arguments. Under -G it is out of line, as each inlined
/// function would keep a copy of them in the kernel's registers.
#ifdef __CUDACC_DEBUG__
#define GPRINT_DETAIL_ENCODER GPRINT_DETAIL_SHARED_OUTLINE
#else
#define GPRINT_DETAIL_ENCODER GPRINT_DETAIL_SHARED_INLINE
#endif

// These stand around code that calls a logged type's own functions. If device code would call one
// that is only for the host, nvcc by itself only warns, and then logs a wrong value.
#if defined(__NVCC_DIAG_PRAGMA_SUPPORT__) && defined(__CUDACC__) && !defined(__CUDACC_RTC__)
#define GPRINT_DETAIL_BEGIN_USERS_CODE                                \
  _Pragma("nv_diagnostic push") _Pragma("nv_diag_error 20011, 20013") \
      _Pragma("nv_diag_suppress 20014, 20015")
#define GPRINT_DETAIL_END_USERS_CODE _Pragma("nv_diagnostic pop")
#else
#define GPRINT_DETAIL_BEGIN_USERS_CODE
#define GPRINT_DETAIL_END_USERS_CODE
#endif

namespace gprint::detail {

using i64 = long long;
using Size = decltype(sizeof(0));

template <class Arg, class Other>
inline constexpr bool kIsSame = false;
template <class Arg>
inline constexpr bool kIsSame<Arg, Arg> = true;

/// False, but only once `Ty` is known: for a `static_assert` in a template.
template <class Ty>
inline constexpr bool kNever = false;

template <bool kCondition, class Then, class Else>
struct Choice {
  using Type = Then;
};
template <class Then, class Else>
struct Choice<false, Then, Else> {
  using Type = Else;
};
template <bool kCondition, class Then, class Else>
using If = typename Choice<kCondition, Then, Else>::Type;

/// `void`, if the types are well formed.
template <class...>
using IfValid = void;

template <class First, class Second>
using OrElse = If<kIsSame<First, void>, Second, First>;

/// An object, in an expression that is never evaluated.
template <class Ty>
GPRINT_DETAIL_SHARED const Ty& example();

template <template <class> class Of, class Ty, class = void>
struct Found {
  using Type = void;
};
template <template <class> class Of, class Ty>
struct Found<Of, Ty, IfValid<Of<Ty>>> {
  using Type = Of<Ty>;
};
/// `Of<Ty>`, or `void` if that is not well formed.
template <template <class> class Of, class Ty>
using Find = typename Found<Of, Ty>::Type;

template <class Ty>
struct Unqualified {
  using Type = Ty;
};
template <class Ty>
struct Unqualified<const Ty> : Unqualified<Ty> {};
template <class Ty>
struct Unqualified<volatile Ty> : Unqualified<Ty> {};
template <class Ty>
struct Unqualified<const volatile Ty> : Unqualified<Ty> {};
template <class Ty>
struct Unqualified<Ty* __restrict__> : Unqualified<Ty*> {};
/// `Ty` without `const`, `volatile` or `__restrict__`.
template <class Ty>
using Bare = typename Unqualified<Ty>::Type;

template <class Ty>
struct Unreferenced : Unqualified<Ty> {};
template <class Ty>
struct Unreferenced<Ty&> : Unqualified<Ty> {};
/// The same, and without `&`.
template <class Ty>
using Referred = typename Unreferenced<Ty>::Type;

/// How a call takes an argument of type `Ty`: `Type` is what it logs, and `Parameter` how it is
/// passed. Small values are copied. A reference would keep a variable in memory, and device code
/// may not refer to a `constexpr` variable of the host's.
template <class Ty>
struct Taken {
  /// A volatile struct has no constructor that could copy it.
  static constexpr bool kIsVolatileClass = __is_class(Ty) && kIsSame<Ty, volatile Ty>;
  using Type = If<kIsVolatileClass, volatile Bare<Ty>, Bare<Ty>>;
  using Parameter = If<sizeof(Ty) <= 32 && __is_trivially_copyable(Bare<Ty>) && !kIsVolatileClass,
                       Type, const Type&>;
};
template <class Ty, Size kExtent>
struct Taken<Ty[kExtent]> {
  using Type = Ty[kExtent];
  using Parameter = const Ty (&)[kExtent];
};
/// An array of unknown length, such as `extern __shared__`, is its address.
template <class Ty>
struct Taken<Ty[]> : Taken<const Ty*> {};
#ifdef __CUDA__
// Under clang, `threadIdx` and its relatives have types of their own.
// clang-format off
template <> struct Taken<__cuda_builtin_threadIdx_t> : Taken<uint3> {};
template <> struct Taken<__cuda_builtin_blockIdx_t> : Taken<uint3> {};
template <> struct Taken<__cuda_builtin_blockDim_t> : Taken<dim3> {};
template <> struct Taken<__cuda_builtin_gridDim_t> : Taken<dim3> {};
// clang-format on
#endif
template <class Ty>
using Passed = typename Taken<Ty>::Parameter;

template <u32... kEach>
struct Indices {};

template <class Half, bool kIsOdd>
struct Doubled;
template <u32... kEach, bool kIsOdd>
struct Doubled<Indices<kEach...>, kIsOdd> {
  static constexpr u32 kHalf = sizeof...(kEach);
  using Type = If<kIsOdd, Indices<kEach..., (kHalf + kEach)..., 2 * kHalf>,
                  Indices<kEach..., (kHalf + kEach)...>>;
};

/// Its `Type` is `Indices<0, ..., kExtent - 1>`.
template <u32 kExtent>
struct IndicesBelow : Doubled<typename IndicesBelow<kExtent / 2>::Type, kExtent % 2 == 1> {};
template <>
struct IndicesBelow<0> {
  using Type = Indices<>;
};

}  // namespace gprint::detail
