// One launch for both back ends. On a GPU it returns at once.
#pragma once

#include <gprint/gprint.cuh>

template <class... Arguments>
void launch([[maybe_unused]] gprint::Logger& logger, void (*kernel)(Arguments...), unsigned threads,
            Arguments... arguments) {
#ifdef GPRINT_EMULATOR
  logger.emulate(1, threads, [=] { kernel(arguments...); });
#else
  kernel<<<1, threads>>>(arguments...);
#endif
}
