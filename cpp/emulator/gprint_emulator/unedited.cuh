// What gprint-emucc puts in front of a .cu file: what nvcc provides, and what `<<< >>>` and
// `extern __shared__` become.
#pragma once

#include <stddef.h>

#if defined(__SANITIZE_THREAD__) && !defined(__clang__)
// g++ leaves these to the sanitizer's own library to intercept.
extern "C" void* memcpy(void*, const void*, size_t) noexcept __asm__("__tsan_memcpy");
extern "C" void* memmove(void*, const void*, size_t) noexcept __asm__("__tsan_memmove");
extern "C" void* memset(void*, int, size_t) noexcept __asm__("__tsan_memset");
#endif

#include <assert.h>
#include <stdio.h>

#include <cmath>
#include <cstdarg>
#include <cstdio>
#include <gprint/detail/flush_cout.hpp>
#include <gprint/gprint.cuh>
#include <memory>
#include <new>
#include <tuple>
#include <utility>
#ifdef GPRINT_DETAIL_DEVICE_PASS
// Declarations are taken from this pass, so a program's own printf has the parameter of mark.cuh.
// The host's calls then need a mark too, and this is C's printf for them.
#include <gprint/detail/mark.cuh>
__attribute__((format(printf, 2, 3))) inline int printf(gprint::detail::Mark* /*mark*/,
                                                        const char* format, ...) {
  va_list values;
  va_start(values, format);
  const int length = vprintf(format, values);
  va_end(values);
  return length;
}
#include <gprint/printf.cuh>
#else
#undef printf
#define printf(...)                                                                          \
  printf(::gprint::detail::Mark(gprint_detail_mark)[::gprint::detail::Mark()] __VA_OPT__(, ) \
             __VA_ARGS__)
#endif

// gprint-emucc looks for this name to choose the compiler's flags.
#ifdef __clang__
using gprint_detail_is_clang = void;
#endif

// NOLINTBEGIN(bugprone-reserved-identifier): CUDA has chosen these names, and the linker the last
// two.
#define __CUDACC__ 1
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 0
#ifdef GPRINT_DETAIL_DEVICE_PASS
#define __CUDA_ARCH__ GPRINT_DETAIL_DEVICE_PASS
#endif

#undef __managed__
#define __managed__ __attribute__((section("gprint_managed")))
extern "C" __attribute__((weak, visibility("hidden"))) char __start_gprint_managed[],
    __stop_gprint_managed[];
// NOLINTEND(bugprone-reserved-identifier)

/// Every `extern __shared__` array. It holds the most that a launch may ask for, and a margin.
inline
    __attribute__((visibility("hidden"))) __shared__ char gprint_detail_dynamic_shared[228 << 10];

namespace gprint::detail::emulator {

__attribute__((
    error("gprint's emulator runs no inline PTX; put it under #ifndef GPRINT_EMULATOR"))) void
inline_ptx();

/// Chooses between the two bodies of a `__host__ __device__` function.
constexpr bool is_on_device() { return !__builtin_is_constant_evaluated() && is_running(); }

/// Initialises a reference to an `extern __shared__` array.
struct DynamicShared {
  template <class Array>
  operator Array&() const {
    return *reinterpret_cast<Array*>(gprint_detail_dynamic_shared);
  }
};

/// Whether a call is sure to take the address of such an argument, which the caller copies and
/// destroys. Any other is passed as its own type, which is always right.
template <class Ty>
inline constexpr bool kIsIndirect =
    std::is_class_v<Ty> &&
    (!std::is_trivially_destructible_v<Ty> ||
     (std::is_copy_constructible_v<Ty> && !std::is_trivially_copy_constructible_v<Ty>));

/// A copy of an argument. As on a GPU it is of the bytes, and runs no constructor or destructor.
template <class Ty, bool = kIsIndirect<Ty>>
struct Copy {
  using Passed = Ty;
  Ty& get() { return value; }
  Ty value;
};

template <class Ty>
struct Copy<Ty, true> {
  using Passed = Ty&;
  Copy(const Ty& value) {
    __builtin_memcpy(bytes, static_cast<const void*>(std::addressof(value)), sizeof bytes);
  }
  Ty& get() { return *std::launder(reinterpret_cast<Ty*>(bytes)); }
  alignas(Ty) unsigned char bytes[sizeof(Ty)];
};

/// The kernel, with the types that the platform's C++ ABI passes it.
template <class... Parameter>
auto as_called(void (*kernel)(Parameter...)) {
  using Called = void (*)(typename Copy<Parameter>::Passed...);
  return reinterpret_cast<Called>(reinterpret_cast<void (*)()>(kernel));
}

/// What a kernel's threads read of the host's memory.
template <class Kernel, class... Argument>
struct Parameters {
  void operator()() const {
    std::apply([this](auto... copies) { kernel(copies.get()...); }, arguments);
  }

  Kernel kernel;
  std::tuple<Copy<Argument>...> arguments;
  unsigned grid_counter;
};

/// The type of a value that is passed as `const Ty&`.
template <class Ty>
using Decayed = std::decay_t<const Ty&>;

template <class Ty>
const volatile void* address_in([[maybe_unused]] const Ty& argument) {
  if constexpr (std::is_convertible_v<Ty, const volatile void*> && std::is_pointer_v<Ty>) {
    return argument;
  } else {
    return nullptr;
  }
}

/// What stands between `<<<` and `>>>`, with the kernel's name.
struct Shape {
  Shape(const char* name, dim3 grid, dim3 block, size_t shared_bytes = 0,
        cudaStream_t /*stream*/ = nullptr, GPRINT_DETAIL_CALLER)
      : name(name), grid(grid), block(block), shared_bytes(shared_bytes), at(at) {}

  template <class Kernel, class... Argument>
  cudaError_t launch(Kernel kernel, const Argument&... arguments) const {
    if (is_running()) fail("the emulator lets no kernel launch another", at);
    if (gprint_detail_crash != cudaSuccess) return outcome();
    flush_cout();
    if (const size_t bytes = +__stop_gprint_managed - +__start_gprint_managed; bytes != 0) {
      gprint_detail_lend(__start_gprint_managed, bytes, at.file, 0);
    }
    Parameters<Kernel, Decayed<Argument>...> parameters{
        kernel, {Copy<Decayed<Argument>>{arguments}...}, 0};

    const volatile void* const pointers[] = {address_in(arguments)..., nullptr};
    const Launch<decltype(parameters)> context{parameters, at,
                                               is_cooperative ? &parameters.grid_counter : nullptr};
    gprint_detail_kernel described = context.describe(name, grid, block, shared_bytes);
    described.parameters = &parameters, described.parameter_bytes = sizeof parameters;
    described.pointers = pointers, described.pointer_count = sizeof...(Argument);
    const auto error = static_cast<cudaError_t>(gprint_detail_launch(&described));
    if (error != cudaErrorInvalidConfiguration) gprint_detail_crash = error;
    return outcome(error);
  }

  const char* name;
  dim3 grid, block;
  size_t shared_bytes;
  SourceLine at;
  bool is_cooperative = false;
};

/// Takes the arguments of a kernel that they choose. Each thread's call converts them.
template <class Call>
struct ToCall {
  template <class... Argument>
  void operator()(const Argument&... arguments) const {
    shape.launch(call, as_passed(arguments)...);
  }

  /// An array is a pointer, which `const Argument&` has made one to const.
  template <class Ty>
  static decltype(auto) as_passed(const Ty& argument) {
    if constexpr (std::is_array_v<Ty>) {
      return const_cast<std::remove_extent_t<Ty>*>(argument);
    } else {
      return argument;
    }
  }

  Shape shape;
  Call call;
};

/// Takes the arguments of a kernel that is one function, and converts them as a call would.
template <class Call, class... Parameter>
struct ToFunction {
  void operator()(Parameter... arguments) const { shape.launch(as_called(kernel), arguments...); }

  /// The rest have defaults.
  template <class... Argument,
            class = std::enable_if_t<(sizeof...(Argument) < sizeof...(Parameter))>>
  void operator()(const Argument&... arguments) const {
    ToCall<Call>{shape, call}(arguments...);
  }

  Shape shape;
  void (*kernel)(Parameter...);
  Call call;
};

struct Pointer {
  template <class... Parameter>
  auto operator()(void (*kernel)(Parameter...)) const {
    return kernel;
  }
};

template <class Call, class... Parameter>
ToFunction<Call, Parameter...> to_function(Shape shape, void (*kernel)(Parameter...), Call call) {
  return {shape, kernel, call};
}

/// `kernel<<<shape>>>`. `find` gives the kernel to its argument, and `call` calls it, which serves
/// for overloads and for templates that are yet to be deduced.
template <class Find, class Call>
auto chevrons([[maybe_unused]] Find find, Call call, Shape shape) {
  if constexpr (std::is_invocable_v<Find, Pointer>) {
    return to_function(shape, find(Pointer()), call);
  } else {
    return ToCall<Call>{shape, call};
  }
}

template <class... Parameter, size_t... kEach>
cudaError_t launch_with(Shape shape, void (*kernel)(Parameter...),
                        [[maybe_unused]] void** arguments, std::index_sequence<kEach...> /*all*/) {
  return shape.launch(as_called(kernel), *static_cast<Parameter*>(arguments[kEach])...);
}

}  // namespace gprint::detail::emulator

/// gprint-emucc removes a cast of the kernel to `void*`, since its type tells those of the
/// arguments.
template <class... Parameter>
cudaError_t cudaLaunchKernel(void (*kernel)(Parameter...), dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes = 0, cudaStream_t stream = nullptr,
                             GPRINT_DETAIL_CALLER) {
  namespace emulator = gprint::detail::emulator;
  return emulator::launch_with({nullptr, grid, block, shared_bytes, stream, at}, kernel, arguments,
                               std::index_sequence_for<Parameter...>());
}

template <class... Parameter>
cudaError_t cudaLaunchCooperativeKernel(void (*kernel)(Parameter...), dim3 grid, dim3 block,
                                        void** arguments, size_t shared_bytes = 0,
                                        cudaStream_t stream = nullptr, GPRINT_DETAIL_CALLER) {
  namespace emulator = gprint::detail::emulator;
  int blocks = 0;
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel,
                                                static_cast<int>(block.x * block.y * block.z), 0);
  if (1LL * grid.x * grid.y * grid.z > blocks * cudaDeviceProp().multiProcessorCount) {
    return emulator::outcome(cudaErrorCooperativeLaunchTooLarge);
  }
  emulator::Shape shape{nullptr, grid, block, shared_bytes, stream, at};
  shape.is_cooperative = true;
  return emulator::launch_with(shape, kernel, arguments, std::index_sequence_for<Parameter...>());
}
