// GPRINT_LAUNCH: a launch that tells the logger its kernel's name.
#pragma once

#include "../gprint.hpp"

#if defined(__cpp_exceptions) && (defined(__CUDACC__) || defined(GPRINT_EMULATOR))

/// `GPRINT_LAUNCH(logger, step, grid, block)(x, n)` is `step<<<grid, block>>>(x, n)` with a name.
/// Shared bytes and a stream may follow the block. A kernel whose name has a comma goes in
/// parentheses. It throws gprint::Error if the launch fails. On the emulator it runs the kernel.
#define GPRINT_LAUNCH(logger, kernel, ...)                                   \
  ::gprint::detail::named_launch<::gprint::detail::null_is_per_thread>(      \
      logger, #kernel, ::gprint::detail::Configuration(__VA_ARGS__),         \
      [&]([[maybe_unused]] const ::gprint::detail::Configuration& gprint_on, \
          auto&... gprint_values) { GPRINT_DETAIL_START(kernel, gprint_on)(gprint_values...); })

#ifdef GPRINT_EMULATOR
#define GPRINT_DETAIL_START(kernel, on) kernel
#else
#define GPRINT_DETAIL_START(kernel, on) \
  kernel<<<(on).grid, (on).block, (on).shared_bytes, (on).stream>>>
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
  return [&logger, text, on, start](auto&&... values) {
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
      const std::string cause = cudaGetErrorString(cudaGetLastError());
      throw Error(GPRINT_ERROR_CUDA, ("no thread of " + name + " ran: " + cause).c_str());
    });
#endif
  };
}

}  // namespace gprint::detail

#endif
