// Runs all the tests, or those whose names contain the argument.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <deque>
#include <stdexcept>
#include <vector>

#include "runner.hpp"

namespace {

/// A test that takes longer counts as hung, and ends its process.
constexpr unsigned DEADLINE_SECONDS = 200;
/// Most of a child's time on a GPU goes to starting CUDA, or to waiting for a time-out.
constexpr size_t CHILDREN_AT_ONCE = 4;

std::vector<const Test*>& tests() {
  static std::vector<const Test*> all;
  return all;
}

bool passes(const Test& test, int which) {
  alarm(DEADLINE_SECONDS);
  bool has_passed = true;
  try {
    test.body(which);
  } catch (const std::exception& error) {
    printf("%s\n", error.what());
    has_passed = false;
  }
  alarm(0);
  return has_passed;
}

FILE* start(const std::string& name, int which, const std::string& before) {
  const std::string command =
      join("exec env ", before, " /proc/", getpid(), "/exe --child ", name, ' ', which, " 2>&1");
  // NOLINTNEXTLINE(bugprone-command-processor): the command is made of the tests' own words.
  FILE* pipe = popen(command.c_str(), "re");
  if (pipe == nullptr) throw std::runtime_error("could not start " + command);
  return pipe;
}

Ending finish(FILE* pipe) {
  std::string output;
  for (int byte = getc(pipe); byte != EOF; byte = getc(pipe)) output += static_cast<char>(byte);
  const int status = pclose(pipe);
  return {output, WIFSIGNALED(status) ? WTERMSIG(status) : 0, status == 0};
}

int run_all(const std::string& filter) {
  // If a test hangs, the output then shows which.
  setvbuf(stdout, nullptr, _IOLBF, 0);
  int ran = 0, failed = 0;
  const auto note = [&](const std::string& name, bool has_passed) {
    printf("%s %s\n", has_passed ? "ok    " : "FAILED", name.c_str());
    ran++;
    failed += has_passed ? 0 : 1;
  };
  std::deque<std::pair<std::string, FILE*>> children;
  const auto leave_running = [&](size_t most) {
    for (; children.size() > most; children.pop_front()) {
      const Ending ending = finish(children.front().second);
      if (!ending.has_passed) printf("%s(signal %d)\n", ending.output.c_str(), ending.signal);
      note(children.front().first, ending.has_passed);
    }
  };
  for (const Process process : {Process::SHARED, Process::ISOLATED}) {
    for (const Test* test : tests()) {
      const std::string name = test->name;
      if (test->process != process || name.find(filter) == std::string::npos) continue;
      for (int which = 0; which < test->cases; which++) {
        if (process == Process::SHARED) {
          note(name, passes(*test, which));
        } else {
          leave_running(CHILDREN_AT_ONCE - 1);
          children.emplace_back(join(name, ' ', which), start(name, which, ""));
        }
      }
    }
  }
  leave_running(0);
  printf("%d passed, %d failed\n", ran - failed, failed);
  return ran > 0 && failed == 0 ? 0 : 1;
}

}  // namespace

Test::Test(const char* name, Process process, int cases, void (*body)(int)) noexcept
    : name(name), process(process), cases(cases), body(body) {
  tests().push_back(this);
}

Ending run_child(const std::string& name, int which, const std::string& before) {
  return finish(start(name, which, before));
}

void fail(const std::string& got, const std::string& wanted, const char* file, int line) {
  const auto same = std::mismatch(got.begin(), got.end(), wanted.begin(), wanted.end()).first;
  const size_t from = std::max<ptrdiff_t>(same - got.begin() - 200, 0);
  throw std::runtime_error(join(file, ':', line, ": from byte ", from, ", got\n",
                                got.substr(from, 2000), "\nand not\n", wanted.substr(from, 2000)));
}

void check_contains(const std::string& text, const std::string& part, const char* file, int line) {
  if (text.find(part) == std::string::npos) fail(text, "a text with " + part, file, line);
}

int main(int count, char** arguments) {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  if (count != 4) return run_all(count > 1 ? arguments[1] : "");
  // Some children crash on purpose.
  const rlimit no_core_file = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core_file);
  for (const Test* test : tests()) {
    if (test->name == std::string(arguments[2]))
      return passes(*test, std::stoi(arguments[3])) ? 0 : 1;
  }
  return 1;
}
