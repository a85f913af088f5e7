// Runs each case in a process of its own, and compares what that prints.
#pragma once

#include <fnmatch.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <initializer_list>
#include <string>

struct Case {
  const char* name;
  void (*run)();
  /// Its stdout and stderr, which share a pipe. `*` stands for any text.
  const char* output;
  /// The signal of which it dies, or 0.
  int signal;
};

#define CASE(function, output) Case{#function, function, output, 0}
#define DYING_CASE(function, signal, output) \
  Case { #function, function, output, signal }

/// Whether this process runs that case. A static constructor can ask, too.
inline bool is_case(const char* name) {
  const char* running = std::getenv("GPRINT_TEST_CASE");
  return running != nullptr && std::strcmp(running, name) == 0;
}

/// The path of a file beside this program.
inline std::string beside_program(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / name;
}

/// Runs a shell command, whose output becomes the case's.
inline void shell(const std::string& command) {
  std::fflush(stdout);
  // NOLINTNEXTLINE(bugprone-command-processor): the commands are the tests' own.
  if (std::system(command.c_str()) != 0) std::printf("failed: %s\n", command.c_str());
}

/// Runs the case in a new folder, and returns whether it ends as it should, and prints what it
/// should.
inline bool passes(const Case& test) {
  std::string folder = std::filesystem::temp_directory_path() / "gprint-XXXXXX", output;
  int ends[2];
  if (mkdtemp(folder.data()) == nullptr || pipe(ends) != 0) return false;
  const pid_t child = fork();
  if (child == 0) {
    dup2(ends[1], STDOUT_FILENO);
    dup2(ends[1], STDERR_FILENO);
    setenv("GPRINT_TEST_CASE", test.name, 1);
    alarm(120);
    if (chdir(folder.c_str()) == 0) execl("/proc/self/exe", test.name, nullptr);
    _exit(1);
  }
  close(ends[1]);
  char buffer[4096];
  for (ssize_t length; (length = read(ends[0], buffer, sizeof buffer)) > 0;) {
    output.append(buffer, length);
  }
  close(ends[0]);
  int status = -1;
  waitpid(child, &status, 0);
  std::filesystem::remove_all(folder);
  std::string pattern;
  for (const char c : std::string(test.output)) pattern += c == '*' ? "*" : std::string{'\\', c};
  const bool passed =
      (status & ~WCOREFLAG) == test.signal && fnmatch(pattern.c_str(), output.c_str(), 0) == 0;
  const bool skipped = status == 0 && output.rfind("skipped", 0) == 0;
  std::printf("%s: %s", test.name, skipped ? output.c_str() : passed ? "ok\n" : "FAILED\n");
  if (!passed && !skipped) {
    std::printf("-- expected\n%s-- got, with status %d\n%s--\n", test.output, status,
                output.c_str());
  }
  std::fflush(stdout);
  return passed || skipped;
}

/// The body of `main`. The arguments are the start of the names of the cases to run, if not all.
inline int run_cases(int argc, char** argv, std::initializer_list<Case> cases) {
  int failures = 0;
  for (const Case& test : cases) {
    if (is_case(test.name)) test.run();
    const bool is_picked = argc < 2 || std::string(test.name).rfind(argv[1], 0) == 0;
    if (std::getenv("GPRINT_TEST_CASE") == nullptr && is_picked) failures += passes(test) ? 0 : 1;
  }
  return failures == 0 ? 0 : 1;
}
