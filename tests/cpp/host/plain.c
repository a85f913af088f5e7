/* The C interface from C, with no kernel and no CUDA. */
#include <gprint/gprint.h>
#include <stdio.h>
#include <string.h>

static int failures;
static char shown[256];

static void expect(gprint_status got, gprint_status wanted, const char* message) {
  if (got == wanted && (got == GPRINT_OK || strstr(gprint_last_error(), message) != NULL)) return;
  printf("expected %d and \"%s\", and got %d: %s\n", wanted, message, got, gprint_last_error());
  failures++;
}

static void take(void* user, const char* line, size_t length) {
  if (strlen(user) + length < sizeof shown) memcpy((char*)user + strlen(user), line, length + 1);
}

int main(void) {
  const char* const lacks_a_value[] = {"order", NULL};
  const char* const settings[] = {"environment", "off", NULL};
  const short x[] = {1, 2, 3, 4};
  const size_t shape[] = {2, 2}, huge[] = {(size_t)-1 / 2, 4};
  const ptrdiff_t backwards[] = {-2, -1};
  gprint_logger* logger = NULL;

  expect(gprint_open(NULL, NULL, NULL, NULL), GPRINT_ERROR_ARGUMENT, "null");
  expect(gprint_open(lacks_a_value, NULL, NULL, &logger), GPRINT_ERROR_ARGUMENT, "`order`");
  expect(gprint_sync(logger), GPRINT_ERROR_ARGUMENT, "null");
  expect(gprint_close(logger), GPRINT_OK, "");

  expect(gprint_open(settings, take, shown, &logger), GPRINT_OK, "");
  expect(gprint_sync(logger), GPRINT_OK, "");
  expect(gprint_sync_stream(logger, NULL), GPRINT_OK, "");
  expect(gprint_mark(logger, NULL, "step"), GPRINT_OK, "");
  expect(gprint_mark(logger, NULL, "\xFF"), GPRINT_ERROR_ARGUMENT, "UTF-8");
  expect(gprint_set(logger, "level", "loud"), GPRINT_ERROR_SETTING, "warn");
  expect(gprint_attach_module(logger, NULL, "", 0), GPRINT_ERROR_ARGUMENT, "module");
  expect(gprint_disp(logger, x + 3, GPRINT_INT16, 2, shape, backwards, NULL), GPRINT_OK, "");
  expect(gprint_disp(logger, x, GPRINT_INT16, 2, huge, backwards, NULL), GPRINT_ERROR_ARGUMENT,
         "large");
  expect(gprint_disp(logger, NULL, GPRINT_INT16, 2, shape, backwards, NULL), GPRINT_ERROR_ARGUMENT,
         "null");
  expect(gprint_disp(logger, x, 0, 0, NULL, NULL, NULL), GPRINT_ERROR_ARGUMENT, "gprint_element");
  expect(gprint_close(logger), GPRINT_OK, "");

  if (strcmp(shown, "   4   3\n   2   1\n") != 0) failures += printf("disp showed:\n%s", shown);
  return failures != 0;
}
