// A call's descriptor, which tells the host how to read its records. The compiler builds it.
#pragma once

#include "types/names.cuh"

#if !defined(__CUDACC_RTC__) && !defined(__CUDA_ARCH__)
#include "registration.hpp"
#endif

namespace gprint::detail {

/// A macro call in the source, without its arguments' types.
struct Place {
  wire::Kind kind;
  /// 0 for none, or 1 (error) to 5 (trace).
  u8 level;
  u32 line;
  const char* file;
  const char* format;
  /// The macro's arguments as they were typed.
  const char* arguments;
  /// Enough bytes for the file's name three times, the format and the arguments.
  u32 text_bytes;
  /// The `format` is an argument of the macro, and so is in `arguments` too.
  bool has_format = true;
  /// For an assert that compares, the operator between spaces.
  const char* relation = "";
};

/// A site's card: the ids of its place and of itself, and then its descriptor of `length` bytes.
/// `kRoom` is a multiple of 8.
template <u32 kRoom>
struct Card {
  u64 words[wire::card::kDescriptor + kRoom / 8];
  u32 length;
};

/// Whether it is GDISP, GFPRINTF or GSAVE.
GPRINT_DETAIL_SHARED constexpr bool takes_numeric_arrays(wire::Kind kind) {
  return kind < wire::Kind::CppPrintf ||
         (kind >= wire::Kind::DispShort && kind <= wire::Kind::DispLongE);
}

/// The file's name without its folder and extension. It serves as the module and the `log` target.
GPRINT_DETAIL_SHARED constexpr Name stem_of(const char* file, const char* end) {
  Name stem{end, end};
  while (stem.begin != file && stem.begin[-1] != '/' && stem.begin[-1] != '\\') {
    if (*--stem.begin == '.') stem.end = stem.begin;
  }
  return stem;
}

/// Writes the place of a call that has `count` arguments.
GPRINT_DETAIL_SHARED constexpr void describe_place(Describer& out, const Place& place, u32 count) {
  out.put(place.kind);
  out.put(place.level);
  out.put(place.line);
  // The column. Not every compiler gives it, and a GPU's sites must match the emulator's.
  out.put(u32{0});
  const char* const file_end = Describer::end_of(place.file);
  const Name stem = stem_of(place.file, file_end);
  out.text(stem.begin, stem.end);
  out.text(stem.begin, stem.end);
  out.text(place.file, file_end);

  const char* list = place.arguments;
  const bool compares = place.kind == wire::Kind::CppAssertCompare;
  Describer format_length = out;
  out.put(u16{0});
  if (place.has_format && (compares || place.kind == wire::Kind::CppAssert)) {
    // The claim and a NUL come before the message.
    const Name left = take_name(list);
    const Name right = compares ? take_name(list) : Name{list, list};
    out.append(left.begin, left.end);
    out.append(place.relation, Describer::end_of(place.relation));
    out.append(right.begin, right.end);
    out.put(u8{0});
  }
  out.append(place.format, Describer::end_of(place.format));
  format_length.put(out.length - format_length.length - 2, 2);

  if (place.has_format) take_name(list);
  out.put(count, 2);
  if (count == 1 && !place.has_format && takes_numeric_arrays(place.kind)) {
    // GDISP's second argument is no value.
    const Name name = take_name(list);
    return out.text(name.begin, name.end);
  }
  describe_names(out, list, compares ? count - 2 : count);
  if (compares) {
    out.text("left");
    out.text("right");
  }
}

/// The hash of gprint-wire's `descriptor::hash`.
GPRINT_DETAIL_SHARED constexpr u64 id_of(const u8* begin, const u8* end) {
  u64 state = 0xCBF29CE484222325ULL;
  while (begin != end) state = (state ^ *begin++) * 0x100000001B3ULL;
  const u64 id = (state ^ state >> 32) & wire::batch::kIdMask;
  return id == 0 ? 1 : id;
}

/// The `kRoom` that suffices. It is rounded up, so that calls share the instantiations of
/// `describe`.
template <class... Arg>
GPRINT_DETAIL_SHARED constexpr u32 room_for(u32 text_bytes) {
  constexpr u32 kFixedBytes = 64;
  [[maybe_unused]] constexpr u32 kNameBytes = 9;
  return ((kFixedBytes + text_bytes) + ... + (kNameBytes + kDescriptionBytes<Arg>)) / 128 * 128 +
         128;
}

template <u32 kRoom, class... Arg>
GPRINT_DETAIL_SHARED constexpr Card<kRoom> describe(const Place& place) {
  u8 bytes[kRoom] = {};
  Card<kRoom> built{};
  Describer out{bytes, wire::descriptor::kPreambleBytes, takes_numeric_arrays(place.kind)};
  describe_place(out, place, sizeof...(Arg));
  built.words[wire::card::kPlace] =
      id_of(bytes + wire::descriptor::kPreambleBytes, bytes + out.length);
  (FormatOf<Arg>::describe(out), ...);

  built.length = out.length + 8;
  Describer preamble{bytes};
  preamble.put(wire::descriptor::kMagic);
  preamble.put(wire::descriptor::kVersion);
  preamble.put(built.length);
  out.put(built.words[wire::card::kSite] = id_of(bytes, bytes + out.length));
  u64* const words = built.words + wire::card::kDescriptor;
  for (u32 n = 0; n < built.length; ++n) words[n / 8] |= u64{bytes[n]} << n % 8 * 8;
  return built;
}

// These variables have internal linkage. g++ would otherwise make them unique in the process, and
// a library that has such a symbol is never unloaded.
namespace {

#if defined(__CUDACC_RTC__) || defined(__CUDA__)
template <class Described>
__device__ const auto in_image = Described::kCard;

/// The site's card in the module.
template <class Described>
GPRINT_DETAIL_INLINE const void* card_of() {
  return &in_image<Described>;
}
#elif defined(__CUDACC__)
/// Naming it instantiates the variable.
template <auto* kVariable>
struct Instantiated {};

/// A card in a module's image. The host code that nvcc generates names every `__device__`
/// variable, which instantiates this type there. Its static member then registers the site on load.
/// A call's own types may be local to a function, and can't be named there: hence the bare words.
template <u64... kWords>
struct Stored {
  u64 words[sizeof...(kWords)];
#ifndef __CUDA_ARCH__
  static constexpr u64 on_host[] = {kWords...};
  static const Registration registration;
  using Forced = Instantiated<&registration>;
#endif
};

#ifndef __CUDA_ARCH__
// It comes first, as another static's constructor may launch the kernel.
template <u64... kWords>
const Registration Stored<kWords...>::registration
    __attribute__((init_priority(101))){on_host, sizeof on_host};
#endif

template <u64... kWords>
__device__ const Stored<kWords...> in_image = {{kWords...}};

template <class Described, u32... kEach>
GPRINT_DETAIL_INLINE const void* stored(Indices<kEach...> /*words*/) {
  return &in_image<Described::kCard.words[kEach]...>;
}

/// The site's card in the module. The host registers the site, so that its filters know of it.
template <class Described>
GPRINT_DETAIL_INLINE const void* card_of() {
  constexpr u32 kWords = wire::card::kDescriptor + (Described::kLength + 7) / 8;
  return stored<Described>(typename IndicesBelow<kWords>::Type{});
}
#endif

#ifndef __CUDA_ARCH__
/// A card for code that runs on a CPU.
template <class Described>
constexpr auto in_memory = Described::kCard;

template <class Described>
const void* descriptor_of() noexcept {
  return in_memory<Described>.words + wire::card::kDescriptor;
}
#endif

#if defined(GPRINT_EMULATOR) || (defined(__CUDA__) && !defined(__CUDA_ARCH__))
/// Registers the site on load, whether or not a kernel reaches it. clang's host pass instantiates
/// the kernels' calls too.
template <class Described>
const Registration listed{descriptor_of<Described>(), Described::kLength};
#endif

#ifdef GPRINT_EMULATOR

template <class Described>
const void* card_of() {
  static_cast<void>(&listed<Described>);
  return in_memory<Described>.words;
}
#endif

}  // namespace
}  // namespace gprint::detail
