// Declares tests and checks their results. main.cpp runs them.
#pragma once

#include <sstream>
#include <string>

/// A test that leaves the GPU's context as it was. All of these share one process.
#define TEST(name) SUITE_TEST(name, Process::SHARED, 1)
/// A test that may crash or hang a kernel. Each case, numbered by `which`, gets a process.
#define ISOLATED_TEST(name, cases) SUITE_TEST(name, Process::ISOLATED, cases)
/// No test, but a program that one starts with `run_child`.
#define CHILD(name) SUITE_TEST(name, Process::CHILD, 1)

#define SUITE_TEST(name, process, cases)                               \
  static void test_##name(int which);                                  \
  static const Test listed_##name(#name, process, cases, test_##name); \
  static void test_##name([[maybe_unused]] int which)

#define CHECK(...) check_equal(static_cast<bool>(__VA_ARGS__), true, __FILE__, __LINE__)
#define CHECK_EQ(...) check_equal(__VA_ARGS__, __FILE__, __LINE__)
#define CHECK_CONTAINS(...) check_contains(__VA_ARGS__, __FILE__, __LINE__)

enum class Process { SHARED, ISOLATED, CHILD };

/// Lists itself when it is made.
struct Test {
  Test(const char* name, Process process, int cases, void (*body)(int)) noexcept;

  const char* name;
  Process process;
  int cases;
  void (*body)(int);
};

/// How a child ended.
struct Ending {
  /// Its stdout and stderr.
  std::string output;
  /// The signal that ended it, or zero.
  int signal;
  bool has_passed;
};

/// Runs a `CHILD`. `before` comes before the program on the shell's command line.
Ending run_child(const std::string& name, int which = 0, const std::string& before = "");

/// The values, as a stream prints them.
template <class... T>
std::string join(const T&... values) {
  std::ostringstream text;
  (text << ... << values);
  return text.str();
}

/// Ends the test, and shows where the two texts part.
[[noreturn]] void fail(const std::string& got, const std::string& wanted, const char* file,
                       int line);

template <class Got, class Wanted>
void check_equal(const Got& got, const Wanted& wanted, const char* file, int line) {
  if (!(got == wanted)) fail(join(std::boolalpha, got), join(std::boolalpha, wanted), file, line);
}

void check_contains(const std::string& text, const std::string& part, const char* file, int line);
