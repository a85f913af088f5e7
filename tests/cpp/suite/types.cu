// Every type that a call takes, and the macros for arrays.
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <array>
#include <complex>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "harness.cuh"

namespace physics {

struct Particle {
  float3 position;
  int age;
};
GPRINT_FORMAT(Particle, position, age);

/// It is listed from outside its namespace.
struct Flags {
  unsigned is_alive : 1;
  int charge : 4;
};

template <class T>
struct Pair {
  T first, second;
};
template <class T>
GPRINT_FORMAT(Pair<T>, first, second);

class Account {
  friend GPRINT_FORMAT(Account, id_, twice());
  __host__ __device__ int twice() const { return 2 * id_; }
  int id_ = 21;
};

enum class Color : signed char { red = -1, green, blue };
GPRINT_FORMAT_ENUM(Color, red, green);

struct Cell {
  char name[4];
  Color color;
  Particle particles[2];
  const char* note;
};
GPRINT_FORMAT(Cell, name, color, particles, note);

}  // namespace physics

GPRINT_FORMAT(physics::Flags, is_alive, charge);

namespace {

using physics::Color;

constexpr int TILE = 16;
enum Plain { SEVEN = 7 };

__global__ void numbers(const float* __restrict__ x) {
  GPRINTLN("{} {} {} {}", static_cast<signed char>(-128), short{-2}, -3, -4LL);
  GPRINTLN("{} {} {} {}", static_cast<unsigned char>(255), ~0U, ~0UL, ~0ULL);
  GPRINTLN("{} {:x}", -(static_cast<__int128_t>(1) << 100), ~static_cast<__uint128_t>(0) >> 60);
  GPRINTLN("{} {} {} {} {}", true, 'c', U'\u00e9', x[0], 0.1);
  GPRINTLN("{} {}", __float2half(1.5F), __float2bfloat16(-2.0F));
  GPRINTLN("{} {} {} {} {:d}", SEVEN, Color::red, Color::green, Color::blue, Color::red);
  __shared__ volatile int seen[2];
  seen[0] = 8;
  seen[1] = 9;
  GPRINTLN("{} {} {} {}", TILE, warpSize, seen[0], seen);
  GPRINTLN("{} {}", x, nullptr);
}

TEST(numbers_keep_their_width_and_sign) {
  Rig rig;
  const Buffer<float> x(std::vector{0.25F});
  rig.run(1, 1, numbers, x.get());
  CHECK_EQ(rig.text(), join("-128 -2 -3 -4\n"
                            "255 4294967295 18446744073709551615 18446744073709551615\n"
                            "-1267650600228229401496703205376 fffffffffffffffff\n"
                            "true c \u00e9 0.25 0.1\n1.5 -2\n7 red green 1 -1\n16 32 8 [8, 9]\n",
                            x.get(), " 0x0\n"));
}

__global__ void composites(const std::array<short, 3>* array, const std::complex<float>* z) {
  GPRINTLN("{} {} {}", threadIdx, blockDim, make_uchar4(1, 2, 3, 255));
  GPRINTLN("{:.1f} {}", make_double2(1, 2.5), __floats2half2_rn(1, 2));
  const int grid[2][2] = {{1, 2}, {3, 4}};
  GPRINTLN("{} {::#x} {} {}", grid, gprint::span(grid[1], 2), gprint::span(grid[0], -1), *array);
  const physics::Particle particle{{1, 2.5F, 3}, 4};
  GPRINTLN("{} {:.1f}", particle, particle);
  GPRINTLN("{} {} {}", physics::Flags{1, -3}, physics::Pair<char>{'a', 'b'}, physics::Account{});
  const physics::Cell cell{{'f', 'u', 'l', 'l'}, Color::green, {particle, {}}, nullptr};
  GPRINTLN("{}", cell);
  GDISP(*z);
}

TEST(vectors_arrays_and_structs_print_their_parts) {
  Rig rig;
  const Buffer<std::array<short, 3>> array(std::vector(1, std::array<short, 3>{5, -6, 7}));
  const Buffer<std::complex<float>> z(std::vector(1, std::complex<float>(1.5F, -2)));
  rig.run(1, 1, composites, array.get(), z.get());
  CHECK_EQ(
      rig.text(),
      "(0, 0, 0) (1, 1, 1) (1, 2, 3, 255)\n(1.0, 2.5) (1, 2)\n"
      "[[1, 2], [3, 4]] [0x3, 0x4] [] [5, -6, 7]\n"
      "Particle { position: (1, 2.5, 3), age: 4 } "
      "Particle { position: (1.0, 2.5, 3.0), age: 4 }\n"
      "physics::Flags { is_alive: 1, charge: -3 } Pair<T> { first: 'a', second: 'b' } "
      "Account { id_: 21, twice(): 42 }\n"
      "Cell { name: \"full\", color: green, particles: [Particle { position: (1, 2.5, 3), age: "
      "4 }, Particle { position: (0, 0, 0), age: 0 }], note: (null) }\n"
      "   1.5000 - 2.0000i\n");
}

__global__ void strings(const char* text, int length) {
  const char* none = nullptr;
  GPRINTLN("{}|{:>4}|{}|{}", "", "ab", none, text + length - 9);
  // Nothing can be read here, so each of these would crash if it read too much.
  const char* unreadable = reinterpret_cast<const char*>(0x1000);  // NOLINT(*-no-int-to-ptr)
  GPRINTF("%p|%.0s|%.*s|\n", unreadable, unreadable, 0, unreadable);
  const unsigned char bytes[] = {'h', 'i', 0};
  GPRINTF("%.2s|%.*s|%s|%s\n", text, -1, "all", bytes, none);
  GPRINTLN("{}", text);
}

TEST(strings_are_read_only_as_far_as_they_print) {
  Rig rig;
  std::vector<char> letters(65536 + 5, 'x');
  letters.push_back(0);
  const Buffer<char> text(letters);
  rig.run(1, 1, strings, text.get(), 65536 + 5);
  CHECK_EQ(rig.text(), "|  ab|(null)|xxxxxxxxx\n0x1000|||\nxx|all|hi|(null)\n" +
                           std::string(65536, 'x') + "... <5 more bytes>\n");
}

__global__ void views(const int* x, int negative) {
  GDISP(gprint::row_major(x, 2, 3U));
  GDISP(gprint::col_major(x, size_t{2}, 3));
  GDISP(gprint::row_major(x, 3, 4).tile({1, threadIdx.x + 2}, {2, size_t{2}}));
  GDISP(gprint::strided(x + 4, {1, 3}, {0, -2}));
  GFPRINTF("%d,", gprint::row_major(x, 2, 2, 2), gprint::span(x, 2), gprint::row_major(x, 0, 2));
  GFPRINTF("%s %c\n", "end", '!');
  const float square[2][2] = {{1, 2}, {3, 4}};
  GDISP(square);
  GDISP(gprint::row_major(square, 1, 4));
  const cuComplex z[1] = {{1.5F, 2}};
  GDISP(z);
  GDISP("text");
  GDISP(0.1, long);
  GDISP(1234.5, short_e);
  GDISP(gprint::row_major(square, 1, 5));
  GDISP(gprint::row_major(x, 3, 4).tile({2, 0}, {2, 2}));
  GDISP(gprint::row_major(x, 3, 4).tile({negative, 0}, {2, 2}));
  GDISP(gprint::row_major(x, negative, 4));
}

TEST(views_give_arrays_their_shape) {
  Rig rig;
  const Buffer<int> x({0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
  rig.run(1, 1, views, x.get(), -1);
  const std::string past = " view reaches past its data: check its shape and origin>\n";
  CHECK_EQ(rig.text(),
           join("   0   1   2\n   3   4   5\n"
                "   0   2   4\n   1   3   5\n"
                "    6    7\n   10   11\n"
                "   4   2   0\n"
                "0,4,2,6,1,5,3,7,0,1,,end !\n"
                "     1     2\n     3     4\n"
                "     1     2     3     4\n"
                "   1.5000 + 2.0000i\ntext\n   0.100000000000000\n   1.2345e+03\n",
                "<1x5 f32", past, "<2x2 i32", past, "<2x2 i32", past, "<", ~0ULL, "x4 i32", past));
}

__global__ void save(const float* x, size_t count) {
  GSAVE("x", gprint::row_major(x, 2, count / 2));
}

TEST(a_saved_view_is_whole) {
  char folder[] = "/tmp/gprint-saved-XXXXXX";
  CHECK(mkdtemp(folder) != nullptr);
  std::vector<float> values(70000);
  for (size_t n = 0; n < values.size(); n++) values[n] = static_cast<float>(n);
  const Buffer<float> x(values);
  Rig({"save_dir", folder}).run(1, 1, save, x.get(), values.size());
  std::ifstream file(join(folder, "/x_launch0_block0_thread0_1.npy"), std::ios::binary);
  const std::string saved(std::istreambuf_iterator<char>(file), {});
  std::filesystem::remove_all(folder);
  CHECK_CONTAINS(saved, "35000");
  CHECK_CONTAINS(saved,
                 std::string(reinterpret_cast<char*>(x.get()), values.size() * sizeof(float)));
}

}  // namespace
