// Puts a prefix before each of a list of up to 64 names.
// clang-format off
#pragma once

/// `GPRINT_DETAIL_EACH(p->, a, b)` is `p->a, p->b`.
#define GPRINT_DETAIL_EACH(prefix, ...) \
  GPRINT_DETAIL_JOIN(GPRINT_DETAIL_EACH_, GPRINT_DETAIL_COUNT(__VA_ARGS__))(prefix, __VA_ARGS__)

#define GPRINT_DETAIL_JOIN(a, b) GPRINT_DETAIL_JOIN_EXPANDED(a, b)
#define GPRINT_DETAIL_JOIN_EXPANDED(a, b) a##b

#define GPRINT_DETAIL_COUNT(...) GPRINT_DETAIL_65TH(__VA_ARGS__, \
  64, 63, 62, 61, 60, 59, 58, 57, 56, 55, 54, 53, 52, 51, 50, 49, 48, 47, 46, 45, 44, 43, 42, \
  41, 40, 39, 38, 37, 36, 35, 34, 33, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, \
  18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define GPRINT_DETAIL_65TH( \
  _1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, _13, _14, _15, _16, _17, _18, _19, _20, \
  _21, _22, _23, _24, _25, _26, _27, _28, _29, _30, _31, _32, _33, _34, _35, _36, _37, _38, _39, \
  _40, _41, _42, _43, _44, _45, _46, _47, _48, _49, _50, _51, _52, _53, _54, _55, _56, _57, _58, \
  _59, _60, _61, _62, _63, _64, count, ...) count

// NOLINTBEGIN(bugprone-macro-parentheses)
#define GPRINT_DETAIL_EACH_1(p, a) p a
#define GPRINT_DETAIL_EACH_2(p, a, ...) p a, GPRINT_DETAIL_EACH_1(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_3(p, a, ...) p a, GPRINT_DETAIL_EACH_2(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_4(p, a, ...) p a, GPRINT_DETAIL_EACH_3(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_5(p, a, ...) p a, GPRINT_DETAIL_EACH_4(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_6(p, a, ...) p a, GPRINT_DETAIL_EACH_5(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_7(p, a, ...) p a, GPRINT_DETAIL_EACH_6(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_8(p, a, ...) p a, GPRINT_DETAIL_EACH_7(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_9(p, a, ...) p a, GPRINT_DETAIL_EACH_8(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_10(p, a, ...) p a, GPRINT_DETAIL_EACH_9(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_11(p, a, ...) p a, GPRINT_DETAIL_EACH_10(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_12(p, a, ...) p a, GPRINT_DETAIL_EACH_11(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_13(p, a, ...) p a, GPRINT_DETAIL_EACH_12(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_14(p, a, ...) p a, GPRINT_DETAIL_EACH_13(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_15(p, a, ...) p a, GPRINT_DETAIL_EACH_14(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_16(p, a, ...) p a, GPRINT_DETAIL_EACH_15(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_17(p, a, ...) p a, GPRINT_DETAIL_EACH_16(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_18(p, a, ...) p a, GPRINT_DETAIL_EACH_17(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_19(p, a, ...) p a, GPRINT_DETAIL_EACH_18(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_20(p, a, ...) p a, GPRINT_DETAIL_EACH_19(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_21(p, a, ...) p a, GPRINT_DETAIL_EACH_20(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_22(p, a, ...) p a, GPRINT_DETAIL_EACH_21(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_23(p, a, ...) p a, GPRINT_DETAIL_EACH_22(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_24(p, a, ...) p a, GPRINT_DETAIL_EACH_23(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_25(p, a, ...) p a, GPRINT_DETAIL_EACH_24(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_26(p, a, ...) p a, GPRINT_DETAIL_EACH_25(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_27(p, a, ...) p a, GPRINT_DETAIL_EACH_26(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_28(p, a, ...) p a, GPRINT_DETAIL_EACH_27(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_29(p, a, ...) p a, GPRINT_DETAIL_EACH_28(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_30(p, a, ...) p a, GPRINT_DETAIL_EACH_29(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_31(p, a, ...) p a, GPRINT_DETAIL_EACH_30(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_32(p, a, ...) p a, GPRINT_DETAIL_EACH_31(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_33(p, a, ...) p a, GPRINT_DETAIL_EACH_32(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_34(p, a, ...) p a, GPRINT_DETAIL_EACH_33(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_35(p, a, ...) p a, GPRINT_DETAIL_EACH_34(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_36(p, a, ...) p a, GPRINT_DETAIL_EACH_35(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_37(p, a, ...) p a, GPRINT_DETAIL_EACH_36(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_38(p, a, ...) p a, GPRINT_DETAIL_EACH_37(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_39(p, a, ...) p a, GPRINT_DETAIL_EACH_38(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_40(p, a, ...) p a, GPRINT_DETAIL_EACH_39(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_41(p, a, ...) p a, GPRINT_DETAIL_EACH_40(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_42(p, a, ...) p a, GPRINT_DETAIL_EACH_41(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_43(p, a, ...) p a, GPRINT_DETAIL_EACH_42(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_44(p, a, ...) p a, GPRINT_DETAIL_EACH_43(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_45(p, a, ...) p a, GPRINT_DETAIL_EACH_44(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_46(p, a, ...) p a, GPRINT_DETAIL_EACH_45(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_47(p, a, ...) p a, GPRINT_DETAIL_EACH_46(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_48(p, a, ...) p a, GPRINT_DETAIL_EACH_47(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_49(p, a, ...) p a, GPRINT_DETAIL_EACH_48(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_50(p, a, ...) p a, GPRINT_DETAIL_EACH_49(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_51(p, a, ...) p a, GPRINT_DETAIL_EACH_50(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_52(p, a, ...) p a, GPRINT_DETAIL_EACH_51(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_53(p, a, ...) p a, GPRINT_DETAIL_EACH_52(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_54(p, a, ...) p a, GPRINT_DETAIL_EACH_53(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_55(p, a, ...) p a, GPRINT_DETAIL_EACH_54(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_56(p, a, ...) p a, GPRINT_DETAIL_EACH_55(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_57(p, a, ...) p a, GPRINT_DETAIL_EACH_56(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_58(p, a, ...) p a, GPRINT_DETAIL_EACH_57(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_59(p, a, ...) p a, GPRINT_DETAIL_EACH_58(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_60(p, a, ...) p a, GPRINT_DETAIL_EACH_59(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_61(p, a, ...) p a, GPRINT_DETAIL_EACH_60(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_62(p, a, ...) p a, GPRINT_DETAIL_EACH_61(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_63(p, a, ...) p a, GPRINT_DETAIL_EACH_62(p, __VA_ARGS__)
#define GPRINT_DETAIL_EACH_64(p, a, ...) p a, GPRINT_DETAIL_EACH_63(p, __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)
