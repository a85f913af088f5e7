// Numbers, characters, pointers and C strings.
#pragma once

#ifndef __CUDACC_RTC__
#include <string.h>
#endif

#include "format.cuh"

// <cuda_fp16.h> and its kin are slow to compile, and only their users need them.
// NOLINTBEGIN(bugprone-reserved-identifier)
struct __half;
struct __nv_bfloat16;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;
struct __nv_fp8_e8m0;
struct __nv_fp4_e2m1;
// NOLINTEND(bugprone-reserved-identifier)

namespace gprint::detail {

/// A type that one byte describes.
template <wire::Scalar kCode, grammar::Sort kSort, u32 kBytes>
struct ScalarFormat {
  static constexpr grammar::Argument kArgument{kSort, kBytes};
  static constexpr Shape kShape =
      kSort == grammar::Sort::character || kSort == grammar::Sort::pointer ? Shape::none
                                                                           : Shape::row;
  static constexpr i64 kWireBytes = kBytes;

  GPRINT_DETAIL_SHARED static constexpr void describe(Describer& out) { out.put(kCode); }
};

template <class Ty>
GPRINT_DETAIL_SHARED constexpr wire::Scalar integer_code() {
  u32 code = static_cast<u32>(static_cast<Ty>(-1) < Ty{1} ? wire::Scalar::kI8 : wire::Scalar::kU8);
  for (Size size = sizeof(Ty); size > 1; size /= 2) ++code;
  return static_cast<wire::Scalar>(code);
}

template <class Ty, wire::Scalar kCode = integer_code<Ty>(),
          grammar::Sort kSort = grammar::Sort::integer, u32 kBytes = sizeof(Ty)>
struct IntegerFormat : ScalarFormat<kCode, kSort, kBytes> {
  template <class Out>
  GPRINT_DETAIL_SHARED_INLINE static void encode(Out& out, Ty value, u64 /*limit*/) {
    if constexpr (kBytes == 16) {
      out.put(static_cast<u64>(value), 8);
      out.put(static_cast<u64>(value >> 64), 8);
    } else {
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): the mask takes the sign's copies off.
      out.put(static_cast<u64>(value) & ~u64{0} >> (64 - 8 * kBytes), kBytes);
    }
  }
};

/// A floating-point type, which is sent as the bits of a `Sent`.
template <class Sent, class Bits, wire::Scalar kCode>
struct FloatFormat : ScalarFormat<kCode, grammar::Sort::floating, sizeof(Bits)> {
  template <class Out>
  GPRINT_DETAIL_SHARED_INLINE static void encode(Out& out, const Sent& value, u64 /*limit*/) {
    Bits bits;
    memcpy(&bits, static_cast<const void*>(&value), sizeof bits);
    out.put(bits, sizeof bits);
  }
};

struct PointerFormat : ScalarFormat<wire::Scalar::kPointer, grammar::Sort::pointer, 8> {
  template <class Out, class Pointer>
  GPRINT_DETAIL_SHARED_INLINE static void encode(Out& out, Pointer value, u64 /*limit*/) {
    out.put(reinterpret_cast<u64>(value), 8);
  }
};

/// A C string, and how much of it may be read.
struct CString {
  const char* bytes;
  /// It ends here if no NUL comes first.
  u64 most = ~u64{0};
  /// If false, only its address is sent.
  bool is_read = true;

  GPRINT_DETAIL_SHARED CString(const volatile void* address)
      : bytes(static_cast<const char*>(const_cast<const void*>(address))) {}
};

template <class Out>
GPRINT_DETAIL_SHARED_INLINE void encode_bytes(Out& out, const char* bytes, u64 length, u64 limit) {
  out.copy(bytes, encode_length(out, length, limit));
}

template <class Out>
GPRINT_DETAIL_SHARED_INLINE void encode_string(Out& out, const char* bytes, u64 most, u64 limit) {
  u64 length = 0;
  while (length < most && bytes[length] != 0) ++length;
  encode_bytes(out, bytes, length, limit);
}

struct StringFormat {
  static constexpr grammar::Argument kArgument{grammar::Sort::string};
  static constexpr Shape kShape = Shape::none;
  static constexpr i64 kWireBytes = kVaries;

  GPRINT_DETAIL_SHARED static constexpr void describe(Describer& out) { out.put(wire::Tag::CStr); }

  template <class Out>
  GPRINT_DETAIL_SHARED_INLINE static void encode(Out& out, CString string, u64 limit) {
    if (string.is_read && string.bytes != nullptr) {
      encode_string(out, string.bytes, string.most, limit);
    } else {
      out.put(wire::types::kUnread, 8);
      out.put(reinterpret_cast<u64>(string.bytes), 8);
    }
  }
};

template <class Ty>
using CodePointFormat = IntegerFormat<Ty, wire::Scalar::kChar, grammar::Sort::character, 4>;

// clang-format off
template <> struct Format<signed char> : IntegerFormat<signed char> {};
template <> struct Format<short> : IntegerFormat<short> {};
template <> struct Format<int> : IntegerFormat<int> {};
template <> struct Format<long> : IntegerFormat<long> {};
template <> struct Format<long long> : IntegerFormat<long long> {};
template <> struct Format<unsigned char> : IntegerFormat<unsigned char> {};
template <> struct Format<unsigned short> : IntegerFormat<unsigned short> {};
template <> struct Format<unsigned> : IntegerFormat<unsigned> {};
template <> struct Format<unsigned long> : IntegerFormat<unsigned long> {};
template <> struct Format<unsigned long long> : IntegerFormat<unsigned long long> {};
#if defined(__SIZEOF_INT128__) || defined(__CUDACC_RTC_INT128__)
template <> struct Format<__int128_t> : IntegerFormat<__int128_t> {};
template <> struct Format<__uint128_t> : IntegerFormat<__uint128_t> {};
#endif

template <> struct Format<bool> : IntegerFormat<bool, wire::Scalar::kBool, grammar::Sort::boolean> {};
template <> struct Format<char> : IntegerFormat<char, wire::Scalar::kCChar, grammar::Sort::character> {};
template <> struct Format<char32_t> : CodePointFormat<char32_t> {};
template <> struct Format<wchar_t> : CodePointFormat<wchar_t> {};
template <> struct Format<char16_t> : IntegerFormat<char16_t> {};

template <> struct Format<float> : FloatFormat<float, u32, wire::Scalar::kF32> {};
template <> struct Format<double> : FloatFormat<double, u64, wire::Scalar::kF64> {};
// A GPU takes it as a double.
template <> struct Format<long double> : Format<double> {};
template <> struct Format<__half> : FloatFormat<__half, u16, wire::Scalar::kF16> {};
template <> struct Format<__nv_bfloat16> : FloatFormat<__nv_bfloat16, u16, wire::Scalar::kBf16> {};
template <> struct Format<__nv_fp8_e4m3> : FloatFormat<__nv_fp8_e4m3, u8, wire::Scalar::kF8E4M3> {};
template <> struct Format<__nv_fp8_e5m2> : FloatFormat<__nv_fp8_e5m2, u8, wire::Scalar::kF8E5M2> {};
template <> struct Format<__nv_fp8_e8m0> : FloatFormat<__nv_fp8_e8m0, u8, wire::Scalar::kF8E8M0> {};
template <> struct Format<__nv_fp4_e2m1> : FloatFormat<__nv_fp4_e2m1, u8, wire::Scalar::kF4E2M1> {};

template <> struct Format<decltype(nullptr)> : PointerFormat {};
template <class Ty> struct Format<Ty*> : If<kIsSame<Bare<Ty>, char>, StringFormat, PointerFormat> {};
template <> struct Format<CString> : StringFormat {};
// clang-format on

/// An array of `char` is a string, which may fill it and have no NUL.
template <Size kExtent>
struct Format<char[kExtent]> : StringFormat {
  template <class Out>
  GPRINT_DETAIL_SHARED_INLINE static void encode(Out& out, const char (&bytes)[kExtent],
                                                 u64 limit) {
    encode_string(out, bytes, kExtent, limit);
  }
};

}  // namespace gprint::detail
