// Wrong calls. Each must draw one error, which has the words after "error:" on the line above it.
// A compiler reports each template's error once, so no two have the same fault at one argument.
#include <gprint/gprint.cuh>

struct Unlisted {
  int age;
};
struct Outer {
  float* inner;
};
GPRINT_FORMAT(Outer, inner);
struct Bits {
  __device__ explicit Bits(float) {}
  unsigned short x = 0;
};
struct Container {
  int size() const;
};
union Either {
  int whole;
  float real;
};

__global__ void kernel(float* x, int i, size_t n, Unlisted unlisted, Outer outer, float3 v) {
  // error: needs more arguments than the call has
  GPRINTLN("{} {}", i);
  // error: a { is never closed
  GINFO("{", i);
  // error: C++ has no {name}
  GPRINT("{i}", i);
  // error: for %d and its kin, use GPRINTF
  GPRINTLN("%d", i);
  // error: the spec's letter doesn't suit the argument
  GPRINTLN("{:x}", x[0]);
  // error: only floats and strings take a precision
  GASSERT(i > 0, "{:.2}", i);
  // error: a } closes nothing
  GASSERT_EQ(i, 0, "}");
  // error: a float needs %f
  GPRINTF("%d\n", x[0]);
  // error: the argument has 64 bits
  GPRINTF("%d\n", n);
  // error: %s takes a char pointer or array
  GPRINTF("%s\n", x);
  // error: for {}, use GPRINT or GPRINTLN
  GPRINTF("{}\n", i);
  // error: C has no conversion for a vector
  GPRINTF("%f\n", v);
  // error: unknown conversion
  GFPRINTF("%y\n", i);
  // error: list its members before the call
  GPRINTLN("{}", unlisted);
  // error: say what it stands for before the call
  GPRINTLN("{}", Bits(1.5F));
  // error: this container can't be logged; pass gprint::span
  GPRINTLN("{}", Container{});
  // error: pass a member if it is a union
  GPRINTLN("{}", Either{});
  // error: a format can't hold a NUL
  GPRINTLN("{}\0{}", 1, 2);
  // error: GDISP takes a number, a string, an array of numbers or a view
  GDISP(x);
  // error: GFPRINTF takes numbers, strings, pointers
  GFPRINTF("%f", outer);
  // error: GSAVE takes a name first
  GSAVE(i, x[0]);
  // error: GSAVE takes a number, an array of numbers or a view
  GSAVE("x", x);
  // error: a view's elements are numbers
  GDISP(gprint::row_major(&outer, 1, 1));
  // error: GDBG takes one expression
  GDBG(i, n);
}

// This one stays last.
__global__ void with_variable(const char* format) {
  // error: the format must be a string literal
  GPRINTLN(format);
}
