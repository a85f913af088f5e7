// gprint's logger for C++17. It needs no CUDA header, so any compiler can build the host's code.
// <gprint/gprint.h> says more about each call, and is all that a build without exceptions gets.
#pragma once

#include "gprint.h"

#ifndef __cpp_if_constexpr
#error "gprint::Logger needs C++17: compile with -std=c++17, or use <gprint/gprint.h>"
#elif defined(__cpp_exceptions)

#include <atomic>
#include <exception>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "detail/flush_cout.hpp"
#include "detail/host_array.hpp"

#ifdef GPRINT_EMULATOR
#include "detail/emulate.hpp"
#endif

namespace gprint {

/// What every call throws. For a kernel that crashed, failed an assert or hung, what() is the whole
/// report, and its lines have been delivered.
class Error : public std::runtime_error {
 public:
  Error(gprint_status code, const char* message) : std::runtime_error(message), code_(code) {}

  [[nodiscard]] gprint_status code() const noexcept { return code_; }

 private:
  gprint_status code_;
};

/// A logger's settings. A GPRINT_* variable that is set overrides its setting.
class Options {
 public:
  /// Sets what the variable of that name would: set("order", "thread"), set("ring", "64M").
  Options& set(std::string name, std::string value) {
    settings_.push_back(std::move(name));
    settings_.push_back(std::move(value));
    return *this;
  }

  /// Gives all text to `take` in place of stdout and stderr, a line at a time with its newline, on
  /// the thread that syncs. If it throws, the other lines still come, and the sync then rethrows.
  Options& on_line(std::function<void(std::string_view)> take) {
    take_ = std::move(take);
    return *this;
  }

 private:
  friend class Logger;

  std::vector<std::string> settings_;
  std::function<void(std::string_view)> take_;
};

namespace detail {

/// Whether a null stream is the per-thread one in this translation unit.
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
constexpr bool null_is_per_thread = true;
#else
constexpr bool null_is_per_thread = false;
#endif

/// The stream as libgprint names it. It is a template, since units may differ in that setting.
template <bool NullIsPerThread>
CUstream_st* stream_of(CUstream_st* stream) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): this is cudaStreamPerThread.
  return NullIsPerThread && stream == nullptr ? reinterpret_cast<CUstream_st*>(2) : stream;
}

/// The program's function for lines. It keeps its first exception from crossing libgprint.
class LineCallback {
 public:
  explicit LineCallback(std::function<void(std::string_view)> take) : take_(std::move(take)) {}
  LineCallback(const LineCallback&) = delete;
  LineCallback& operator=(const LineCallback&) = delete;
  ~LineCallback() { delete thrown_.load(); }

  /// A gprint_line_callback.
  static void call(void* self, const char* line, size_t length) noexcept {
    auto& callback = *static_cast<LineCallback*>(self);
    try {
      callback.take_({line, length});
    } catch (...) {
      // Calls take turns, so no other thread stores meanwhile.
      if (callback.thrown_.load() == nullptr) {
        callback.thrown_ = new (std::nothrow) std::exception_ptr(std::current_exception());
      }
    }
  }

  void rethrow() {
    const std::unique_ptr<std::exception_ptr> thrown(thrown_.exchange(nullptr));
    if (thrown) std::rethrow_exception(*thrown);
  }

 private:
  std::function<void(std::string_view)> take_;
  std::atomic<std::exception_ptr*> thrown_{nullptr};
};

}  // namespace detail

/// Drains what the program's kernels log, and delivers it. It finds the kernels by itself. Threads
/// may share it. If several are open, the kernels log to the newest.
class Logger {
 public:
  Logger() : Logger(Options()) {}

  explicit Logger(const Options& options) {
    std::vector<const char*> settings;
    settings.reserve(options.settings_.size() + 1);
    for (const std::string& text : options.settings_) settings.push_back(text.c_str());
    settings.push_back(nullptr);
    if (options.take_) callback_ = std::make_unique<detail::LineCallback>(options.take_);
    check(gprint_open(settings.data(), callback_ ? &detail::LineCallback::call : nullptr,
                      callback_.get(), &logger_));
  }

  Logger(Logger&& other) noexcept
      : logger_(std::exchange(other.logger_, nullptr)), callback_(std::move(other.callback_)) {}

  Logger& operator=(Logger&& other) noexcept {
    Logger taken(std::move(other));
    std::swap(logger_, taken.logger_);
    std::swap(callback_, taken.callback_);
    return *this;
  }

  /// Closes it, and prints any error.
  ~Logger() {
    detail::flush_cout();
    if (gprint_close(logger_) == GPRINT_OK) return;
    const std::string line = std::string("gprint: ") + gprint_last_error() + '\n';
    if (callback_) {
      detail::LineCallback::call(callback_.get(), line.c_str(), line.size());
    } else {
      std::cerr << line;
    }
  }

  /// Waits for the current device, and for all that its kernels logged.
  void sync() { check(gprint_sync(ready())); }

  /// Waits for one stream, and for all that its kernels logged.
  template <bool NullIsPerThread = detail::null_is_per_thread>
  void sync(CUstream_st* stream) {
    check(gprint_sync_stream(ready(), detail::stream_of<NullIsPerThread>(stream)));
  }

  /// Delivers all that has been logged so far, and waits for no kernel.
  void flush() { check(gprint_flush(ready())); }

  /// Changes "level", "focus", "sites" or "limit" for later launches.
  void set(const std::string& name, const std::string& value) {
    check(gprint_set(logger_, name.c_str(), value.c_str()));
  }

  /// Names the launches that follow on the stream, until the device's next mark.
  template <bool NullIsPerThread = detail::null_is_per_thread>
  void mark(const std::string& name, CUstream_st* stream = nullptr) {
    check(gprint_mark(logger_, detail::stream_of<NullIsPerThread>(stream), name.c_str()));
  }

  /// Calls `launch`, which launches one kernel on the stream or else throws, and gives that launch
  /// the name `kernel`. GPRINT_LAUNCH is short for it.
  template <class Launch, bool NullIsPerThread = detail::null_is_per_thread>
  void launch(const std::string& kernel, CUstream_st* stream, Launch&& launch) {
    struct Call {
      Launch& launch;
      std::exception_ptr thrown;
    } call{launch, nullptr};
    const auto run = [](void* user) -> const char* {
      Call& own = *static_cast<Call*>(user);
      try {
        own.launch();
        return nullptr;
      } catch (...) {
        own.thrown = std::current_exception();
        return "its launch threw an exception";
      }
    };
    stream = detail::stream_of<NullIsPerThread>(stream);
    const gprint_status status = gprint_launch(ready(), stream, kernel.c_str(), run, &call);
    // Any other error is an earlier kernel's crash, which says more.
    if (call.thrown && status == GPRINT_ERROR_CUDA) std::rethrow_exception(call.thrown);
    check(status);
  }

  /// Syncs, and shows a view of device, managed or host memory as MATLAB's disp does, in a format
  /// such as "long g".
  template <class Ty, int kRank>
  void disp(const View<Ty, kRank>& view, const char* format = nullptr) {
    const detail::HostArray<Ty, kRank> array(ready(), fields_of(view));
    check(array.status);
    check(
        gprint_disp(ready(), array.data, array.element, kRank, array.shape, array.strides, format));
  }

  /// Syncs, and writes such a view to `path`, which ends with .npy or .mat.
  template <class Ty, int kRank>
  void save(const std::string& path, const View<Ty, kRank>& view) {
    const detail::HostArray<Ty, kRank> array(ready(), fields_of(view));
    check(array.status);
    check(gprint_save(ready(), path.c_str(), array.data, array.element, kRank, array.shape,
                      array.strides));
  }

  /// Attaches the program's kernels on the current device, as a launch with <<< >>> does.
  void attach() { check(gprint_attach(ready())); }

  /// Attaches a CUmodule, given the PTX or cubin that it was loaded from.
  void attach(CUmod_st* module, std::string_view image) {
    check(gprint_attach_module(logger_, module, image.data(), image.size()));
  }

  /// The same with the image's address alone, as cuModuleLoadData takes it, or with no image.
  void attach(CUmod_st* module, const char* image = nullptr) {
    check(gprint_attach_module(logger_, module, image, 0));
  }

#ifdef GPRINT_EMULATOR
  /// Calls `kernel` on the CPU, once for each thread of a launch, and delivers what it logs. It is
  /// called on several OS threads at once.
  template <class Kernel>
  void emulate(dim3 grid, dim3 block, const Kernel& kernel, GPRINT_DETAIL_CALLER) {
    emulate(grid, block, 0, kernel, at);
  }

  /// The same, with this many bytes of dynamic shared memory for each block.
  template <class Kernel>
  void emulate(dim3 grid, dim3 block, size_t shared_bytes, const Kernel& kernel,
               GPRINT_DETAIL_CALLER) {
    check(detail::emulator::launch(ready(), nullptr, grid, block, shared_bytes, kernel, at));
  }

  /// The same, with the kernel's name.
  template <class Kernel>
  void emulate(const std::string& name, dim3 grid, dim3 block, const Kernel& kernel,
               GPRINT_DETAIL_CALLER) {
    emulate(name, grid, block, 0, kernel, at);
  }

  template <class Kernel>
  void emulate(const std::string& name, dim3 grid, dim3 block, size_t shared_bytes,
               const Kernel& kernel, GPRINT_DETAIL_CALLER) {
    check(detail::emulator::launch(ready(), name.c_str(), grid, block, shared_bytes, kernel, at));
  }
#endif

  /// Delivers what is left and ends the logger's threads, as the destructor does, but it can throw.
  void close() {
    detail::flush_cout();
    check(gprint_close(std::exchange(logger_, nullptr)));
  }

  /// The logger for C's functions. It is null once closed.
  [[nodiscard]] gprint_logger* get() const noexcept { return logger_; }

 private:
  /// The logger, for a call that may print.
  gprint_logger* ready() {
    detail::flush_cout();
    return logger_;
  }

  template <class Ty, int kRank>
  static const detail::Strided<Ty, kRank>& fields_of(const View<Ty, kRank>& view) {
    if (detail_fields(view).is_in_bounds) return detail_fields(view);
    throw Error(GPRINT_ERROR_ARGUMENT,
                "the view has a negative extent, or reaches past its array or its parent view");
  }

  void check(gprint_status status) {
    if (status != GPRINT_OK) throw Error(status, gprint_last_error());
    if (callback_) callback_->rethrow();
  }

  gprint_logger* logger_ = nullptr;
  std::unique_ptr<detail::LineCallback> callback_;
};

}  // namespace gprint

#endif
