// Classes that stand for numbers, the standard's views and wrappers, and types with a text of their
// own.
#include <cuda_fp16.h>

#include <cfenv>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>

#include "harness.cuh"

#ifndef GPRINT_EMULATOR
// NVIDIA's header has unused parameters.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
#include <cuda_fp4.h>
#pragma GCC diagnostic pop
#include <cuda_fp8.h>

#include <cuda/std/mdspan>
#include <cuda/std/optional>
#include <cuda/std/span>
#include <cuda/std/tuple>
namespace standard = cuda::std;
#else
namespace standard = std;
#endif

namespace {

/// As PyTorch's and Eigen's halves, it keeps its bits in a lone `x`.
struct Quarters {
  __host__ __device__ operator float() const { return static_cast<float>(x) / 4; }
  unsigned short x;
};

struct Fixed {
  __host__ __device__ explicit operator int() const { return bits >> 16; }
  __host__ __device__ explicit operator double() const { return bits / 65536.0; }
  __host__ __device__ operator bool() const { return bits != 0; }
  int bits;
};

template <int VALUE>
struct Constant {
  __host__ __device__ constexpr operator int() const { return VALUE; }
};

struct Owner {
  __host__ __device__ operator const int*() const { return nullptr; }
};

__global__ void numbers(const Quarters* q) {
  GPRINTLN("{} {:.3f} {} {:#x} {}", q[0], q[1], Fixed{0x18000}, Constant<26>{}, Owner{});
  GPRINTF("%f %.*s\n", q[0], Constant<2>{}, "abc");
  GDISP(gprint::row_major(q, 1, 2));
  GPRINTLN("{} {}", make_uint1(7), gprint::span(q, 2));
}

TEST(a_class_that_converts_to_a_number_prints_as_it) {
  Rig rig;
  const Buffer<Quarters> q(std::vector<Quarters>{{6}, {1}, {8}});
  rig.run(1, 1, numbers, q.get());
  CHECK_EQ(rig.text(),
           "1.5 0.250 1.5 0x1a 0x0\n1.500000 ab\n    1.5000    0.2500\n(7) [1.5, 0.25]\n");
  rig.logger.disp(gprint::strided(q.get() + 2, {1, 2}, {0, -2}));
  CHECK_EQ(rig.text(), "    2.0000    1.5000\n");
}

struct Truncating {
  __host__ __device__ operator int() const { return bits / 256; }
  __host__ __device__ explicit operator double() const { return bits / 256.0; }
  int bits;
};

struct Cents {
  __host__ __device__ operator float() const { return static_cast<float>(100 * x + y) / 100; }
  short x, y;
};

__global__ void fractions() { GPRINTLN("{} {}", Truncating{384}, (Cents{1, 50})); }

TEST(a_class_keeps_its_fraction) {
  Rig rig;
  rig.run(1, 1, fractions);
  CHECK_EQ(rig.text(), "1.5 1.5\n");
}

#ifndef GPRINT_EMULATOR
__global__ void cuda_only(const float* x) {
  const __nv_fp8_e4m3 small[] = {__nv_fp8_e4m3(1.5F), __nv_fp8_e4m3(-448.0F)};
  GPRINTLN("{} {} {} {}", small, __nv_fp8_e5m2(0.75F), __nv_fp8_e8m0(8.0F), __nv_fp4_e2m1(-6.0F));
  GPRINTF("%.1f\n", small[0]);
  GPRINTLN("{}", __nv_fp8x2_e4m3(make_float2(1, 2.5F)));
  GDISP(small);
  GPRINTLN("{::.1f}", cuda::std::span<const float>(x, 2));
  GDISP((cuda::std::mdspan<const float, cuda::std::dims<2>, cuda::std::layout_left>(x, 2, 2)));
}

TEST(the_types_that_only_cuda_has_print_their_numbers) {
  Rig rig;
  const Buffer<float> x(std::vector{1.0F, 2.0F, 3.0F, 4.0F});
  rig.run(1, 1, cuda_only, x.get());
  CHECK_EQ(rig.text(),
           "[1.5, -448] 0.75 8 -6\n1.5\n(1, 2.5)\n    1.5000 -448.0000\n[1.0, 2.0]\n"
           "     1     3\n     2     4\n");
}

/// Every value of a byte, as gprint reads it and as CUDA does.
template <class Tiny>
__global__ void every_value() {
  Tiny tiny;
  tiny.__x = static_cast<unsigned char>(threadIdx.x);
  const auto number = static_cast<float>(tiny);
  if (!isnan(number)) GPRINTLN("{} {}", tiny, number);
}

TEST(tiny_floats_have_the_values_that_cuda_gives_them) {
  Rig rig;
  rig.run(1, 256, every_value<__nv_fp8_e4m3>);
  rig.run(1, 256, every_value<__nv_fp8_e5m2>);
  rig.run(1, 256, every_value<__nv_fp8_e8m0>);
  rig.run(1, 16, every_value<__nv_fp4_e2m1>);
  std::istringstream lines(rig.text());
  int count = 0;
  for (std::string ours, cudas; lines >> ours >> cudas; ++count) CHECK_EQ(ours, cudas);
  CHECK_EQ(count, 254 + 250 + 255 + 16);
}
#endif

__global__ void wrappers(int n) {
  const std::string_view text("a view", n);
  GPRINTLN("{:>4}|{:?}", text, text);
  GPRINTF("%s|\n", text);
  const standard::pair<int, char> pair{n, 'c'};
  GPRINTLN("{} {:m} {:n}", pair, pair, standard::tuple<float, bool, const char*>{0.5F, true, "s"});
  standard::optional<double> some = 2.5, none;
  GPRINTLN("{:.2f} {} {}", some, none, n);
}

TEST(the_standards_wrappers_print_as_std_format_has_them) {
  Rig rig;
  rig.run(1, 1, wrappers, 3);
  CHECK_EQ(rig.text(),
           " a v|\"a v\"\na v|\n(3, 'c') 3: 'c' 0.5, true, \"s\"\noptional(2.50) none 3\n");
}

class Meters {
  friend GPRINT_FORMAT_AS(Meters, value.count_);
  float count_ = 1.25F;
};

struct Load {
  const char* name;
  Meters at;
  int mask;
};
GPRINT_FORMAT_WITH(Load, "{} at {} m, {:#x}", value.name, value.at, value.mask + 1);

struct __attribute__((packed)) Packed {
  char tag;
  float v[3];
  double d;
};
GPRINT_FORMAT(Packed, tag, v, d);

__global__ void own(const Packed* packed) {
  const Load loads[] = {{"beam", {}, 15}};
  GPRINTLN("{:6.1f}|{}|{:.1f}|{}", Meters{}, loads[0], loads[0], loads);
  GPRINTLN("{}", packed[1]);
  const volatile float2 shared = {1, 2};
  GPRINTLN("{}", shared);
}

TEST(a_type_may_say_how_it_prints) {
  Rig rig;
  const Buffer<Packed> packed(std::vector<Packed>{{}, {'t', {1, 2, 3}, 0.5}});
  rig.run(1, 1, own, packed.get());
  CHECK_EQ(rig.text(),
           "   1.2|beam at 1.25 m, 0x10|beam at 1.2 m, 0x10|[beam at 1.25 m, 0x10]\n"
           "Packed { tag: 't', v: [1, 2, 3], d: 0.5 }\n(1, 2)\n");
}

__host__ __device__ constexpr int doubled(int n) {
  GPRINTLN("doubling {}", n);
  GASSERT(n < 9);
  return 2 * n;
}
static_assert(doubled(2) == 4);

__global__ void odd_text(int n) {
  GPRINTF("%d\xB0 %x %d\n", doubled(n), static_cast<char32_t>(0xFFFFFFFF),
          static_cast<wchar_t>(-1));
  GPRINTLN("\xB0{}", static_cast<char32_t>(0xD800));
}

TEST(text_that_is_no_unicode_loses_no_line) {
  Rig rig;
  rig.run(1, 1, odd_text, 3);
  CHECK_EQ(rig.text(), "doubling 3\n6\uFFFD ffffffff -1\n\uFFFD\uFFFD\n");
}

__host__ __device__ void print_ends(const double* x) { GPRINTF("%g %g %.1f\n", x[0], x[1], x[2]); }
__global__ void ends(const double* x) { print_ends(x); }

ISOLATED_TEST(the_programs_floating_point_mode_changes_no_text, 1) {
  const Buffer<double> x(std::vector{1e-310, HUGE_VAL, 0.25});
  feenableexcept(FE_INVALID | FE_OVERFLOW | FE_DIVBYZERO);
  fesetround(FE_UPWARD);
#ifdef __x86_64__
  // What -ffast-math sets: tiny numbers are flushed to zero.
  fenv_t mode;
  fegetenv(&mode);
  mode.__mxcsr |= 0x8040;
  fesetenv(&mode);
#endif
  Rig rig;
  rig.run(1, 1, ends, x.get());
  print_ends(x.get());
  rig.logger.flush();
  CHECK_EQ(rig.text(), "1e-310 inf 0.2\n1e-310 inf 0.2\n");
  CHECK_EQ(fegetround(), FE_UPWARD);
}

}  // namespace
