// GPRINT_LAUNCH: a launch that tells the logger its kernel's name.
#pragma once

#include <type_traits>

#include "../gprint.hpp"

#if defined(__cpp_exceptions) && (defined(__CUDACC__) || defined(GPRINT_EMULATOR))

/// `GPRINT_LAUNCH(logger, step, grid, block)(x, n)` is `step<<<grid, block>>>(x, n)` with a name.
/// Shared bytes and a stream may follow the block. A kernel whose name has a comma goes in
/// parentheses. It throws gprint::Error if the launch fails. On the emulator it runs the kernel.
#define GPRINT_LAUNCH(logger, kernel, ...)                                                  \
  ::gprint::detail::converting(                                                             \
      ::gprint::detail::named_launch<::gprint::detail::null_is_per_thread>(                 \
          logger, #kernel, ::gprint::detail::Configuration(__VA_ARGS__),                    \
          [&]([[maybe_unused]] const ::gprint::detail::Configuration& gprint_on,            \
              auto&... gprint_values)                                                       \
              -> decltype(void(GPRINT_DETAIL_START(kernel, gprint_on)(gprint_values...))) { \
            GPRINT_DETAIL_START(kernel, gprint_on)(gprint_values...);                       \
          }),                                                                               \
      [](auto gprint_type_of) -> decltype((gprint_type_of)(kernel)) { return nullptr; })

#ifdef GPRINT_EMULATOR
#define GPRINT_DETAIL_START(kernel, on) kernel
#else
#define GPRINT_DETAIL_START(kernel, on) \
  kernel<<<(on).grid, (on).block, (on).shared_bytes, (on).stream>>>
#endif

// Asking for the type of `step<float>` names the kernel with its default template arguments, and
// nvcc warns if the launch deduces others. A kernel that is launched and has no definition still
// fails to link.
#if defined(__NVCC__) && __CUDACC_VER_MAJOR__ >= 13
#pragma nv_diag_suppress 20280
#endif

namespace gprint::detail {

/// What stands between <<< and >>>.
struct Configuration {
  Configuration(dim3 blocks, dim3 threads, size_t shared = 0, cudaStream_t on = nullptr)
      : grid(blocks), block(threads), shared_bytes(shared), stream(on) {}

  dim3 grid, block;
  size_t shared_bytes;
  cudaStream_t stream;
};

#ifndef GPRINT_EMULATOR
template <bool>
static __global__ void do_nothing() {}
#endif

/// A function that takes the kernel's arguments, and gives them to `start` with the configuration.
template <bool NullIsPerThread, class Start>
[[nodiscard]] auto named_launch(Logger& logger, std::string_view text, Configuration on,
                                Start start) {
  if (text.front() == '(' && text.back() == ')') text = text.substr(1, text.size() - 2);
  return [&logger, text, on, start](auto&&... values) -> decltype(start(on, values...)) {
    const std::string name(text);
#ifdef GPRINT_EMULATOR
    logger.emulate(name, on.grid, on.block, on.shared_bytes, [&] { start(on, values...); });
#else
    logger.launch(name, stream_of<NullIsPerThread>(on.stream), [&] {
      // An error that the program has yet to fetch is left for it, unless this launch replaces it.
      const cudaError_t earlier = cudaPeekAtLastError();
      start(on, values...);
      if (cudaPeekAtLastError() == earlier) {
        // The launch may have failed with that same error. This then takes its name.
        if (earlier != cudaSuccess) do_nothing<NullIsPerThread><<<1, 1, 0, on.stream>>>();
        return;
      }
      const char* const refusal = gprint_detail_refusal();
      const std::string cause =
          refusal != nullptr ? refusal : cudaGetErrorString(cudaPeekAtLastError());
      static_cast<void>(cudaGetLastError());
      throw Error(GPRINT_ERROR_CUDA, ("no thread of " + name + " ran: " + cause).c_str());
    });
#endif
  };
}

/// A launch that also takes arguments which need a parameter's type, such as `NULL` and `{1, 2}`.
template <class Launch, class... Parameter>
struct Converting : Launch {
  using Launch::operator();
  void operator()(Parameter... values) const { Launch::operator()(values...); }
};

/// Adds a `Converting` for each number of arguments, since the last ones may have defaults.
template <class... Taken, class Launch, class Next, class... Rest>
auto with_parameters(const Launch& launch, void (* /*kernel*/)(Next, Rest...)) {
  const Converting<Launch, Taken..., Next> longer{launch};
  if constexpr (sizeof...(Rest) == 0) {
    return longer;
  } else {
    return with_parameters<Taken..., Next>(longer, static_cast<void (*)(Rest...)>(nullptr));
  }
}

/// Only the type of its result is used.
struct TypeOfKernel {
  template <class First, class... Rest>
  auto operator()(void (*kernel)(First, Rest...)) const -> decltype(kernel);
};

/// `find` gives the kernel to a `TypeOfKernel`. It can't if the arguments are to choose one.
template <class Launch, class Find>
[[nodiscard]] auto converting(const Launch& launch, [[maybe_unused]] Find find) {
  if constexpr (std::is_invocable_v<Find, TypeOfKernel>) {
    return with_parameters(launch, find(TypeOfKernel()));
  } else {
    return launch;
  }
}

}  // namespace gprint::detail

#endif
