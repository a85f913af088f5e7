// Gives an `extern __shared__` array its memory on the emulator, where it is otherwise an undefined
// reference. Under nvcc and gprint-emucc it does nothing.
//
//   GPRINT_EXTERN_SHARED(tile);              // for `extern __shared__ float tile[];`
//   GPRINT_EXTERN_SHARED(outer, inner, row); // for `row` in the namespace `outer::inner`
//
// Write it once for each name, outside any function. The names that one file gives start at the
// same address, as on a GPU.
#pragma once

#if defined(GPRINT_EMULATOR) && !defined(GPRINT_DETAIL_UNEDITED)

/// Takes a name, after up to three namespaces.
#define GPRINT_EXTERN_SHARED(...)                                                  \
  GPRINT_DETAIL_FIFTH(__VA_ARGS__, GPRINT_DETAIL_EXTERN_4, GPRINT_DETAIL_EXTERN_3, \
                      GPRINT_DETAIL_EXTERN_2,                                      \
                      GPRINT_DETAIL_EXTERN_1, )(__VA_ARGS__) static_assert(true)
#define GPRINT_DETAIL_FIFTH(a, b, c, d, fifth, ...) fifth

// These mangle the name. The assembler's operands are the lengths of its parts.
#define GPRINT_DETAIL_EXTERN_1(a) GPRINT_DETAIL_EXTERN(a, #a, "%c0" #a, a, , , )
#define GPRINT_DETAIL_EXTERN_2(a, b) GPRINT_DETAIL_NESTED(a##_##b, "%c0" #a "%c1" #b, a, b, , )
#define GPRINT_DETAIL_EXTERN_3(a, b, c) \
  GPRINT_DETAIL_NESTED(a##_##b##_##c, "%c0" #a "%c1" #b "%c2" #c, a, b, c, )
#define GPRINT_DETAIL_EXTERN_4(a, b, c, d) \
  GPRINT_DETAIL_NESTED(a##_##b##_##c##_##d, "%c0" #a "%c1" #b "%c2" #c "%c3" #d, a, b, c, d)
#define GPRINT_DETAIL_NESTED(id, parts, ...) \
  GPRINT_DETAIL_EXTERN(id, "_ZN" parts "E", "N" parts "E", __VA_ARGS__)

// libgprint finds the memory by its symbol. It holds the most that a launch may ask for, and a
// margin. The array's initialiser, `_ZTH`, does nothing, but g++ calls it without asking whether
// there is one. C++ can give an alias no initialiser, and so this is written for the assembler.
#define GPRINT_DETAIL_EXTERN(id, symbol, mangled, a, b, c, d)                              \
  [[gnu::used]] static void GPRINT_DETAIL_define_##id() {                                  \
    __asm__(                                                                               \
        ".ifndef gprint_detail_dynamic_shared\n"                                           \
        ".pushsection .tbss,\"awT\",%%nobits\n"                                            \
        ".balign 8192\n"                                                                   \
        ".type gprint_detail_dynamic_shared,%%tls_object\n"                                \
        ".size gprint_detail_dynamic_shared,228 << 10\n"                                   \
        "gprint_detail_dynamic_shared: .zero 228 << 10\n"                                  \
        ".popsection\n"                                                                    \
        ".endif\n"                                                                         \
        ".globl " symbol ", _ZTH" mangled                                                  \
        "\n"                                                                               \
        ".set " symbol                                                                     \
        ", gprint_detail_dynamic_shared\n"                                                 \
        ".set _ZTH" mangled ", gprint_detail_do_nothing"                                   \
        :                                                                                  \
        : "i"(sizeof #a - 1), "i"(sizeof #b - 1), "i"(sizeof #c - 1), "i"(sizeof #d - 1)); \
  }

[[gnu::used]] static void GPRINT_DETAIL_do_nothing() __asm__("gprint_detail_do_nothing");
static void GPRINT_DETAIL_do_nothing() {}

#else
#define GPRINT_EXTERN_SHARED(...) static_assert(true)
#endif
