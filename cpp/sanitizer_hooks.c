/* The functions that a compiler's sanitizers call. These stand in for the sanitizers' own
 * libraries, and pass what an emulated kernel's thread does to gprint's checker. Other threads run
 * on unchecked.
 *
 * Link with --wrap for malloc, calloc, realloc, _Znwm and _Znam. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): compilers chose the names.
 */

/* The numbers of `Event` in host/src/emulator/check/checker/mod.rs. */
enum {
  READ,
  WRITE,
  VOLATILE_READ,
  VOLATILE_WRITE,
  ATOMIC_LOAD,
  ATOMIC_STORE,
  ATOMIC_UPDATE,
  FENCE,
  ALLOCATION,
  MISALIGNED,
  WIDE_SHIFT,
  WIDE_CAST,
  BAD_DIVISION,
  BAD_INDEX
};

typedef void Handler(const volatile void* address, size_t bytes, uint32_t event, const void* code,
                     const void* context);

static __thread struct {
  Handler* handler;
  const void* context;
} watcher;

/* Gives this OS thread's events to the handler, or to none. */
void gprint_detail_watch(Handler* handler, const void* context) {
  watcher.handler = handler;
  watcher.context = context;
}

#define TELL(event, address, bytes) \
  (watcher.handler == NULL          \
       ? (void)0                    \
       : watcher.handler(address, bytes, event, __builtin_return_address(0), watcher.context))

void __tsan_init(void) {}
void __tsan_vptr_read(void** slot) { TELL(READ, (void*)slot, sizeof *slot); }
void __tsan_vptr_update(void** slot) { TELL(WRITE, (void*)slot, sizeof *slot); }
void __tsan_read_range(void* address, size_t bytes) { TELL(READ, address, bytes); }
void __tsan_write_range(void* address, size_t bytes) { TELL(WRITE, address, bytes); }

#define ACCESS(name, event, bytes)                                          \
  void __tsan_##name##bytes(void* address) { TELL(event, address, bytes); } \
  void __tsan_unaligned_##name##bytes(void* address) { TELL(event, address, bytes); }
#define ACCESSES(bytes)                       \
  ACCESS(read, READ, bytes)                   \
  ACCESS(write, WRITE, bytes)                 \
  ACCESS(volatile_read, VOLATILE_READ, bytes) \
  ACCESS(volatile_write, VOLATILE_WRITE, bytes)
ACCESSES(1)
ACCESSES(2)
ACCESSES(4)
ACCESSES(8)
ACCESSES(16)

#define COPY(name)                                       \
  void* name(void* to, const void* from, size_t bytes) { \
    TELL(READ, from, bytes), TELL(WRITE, to, bytes);     \
    return memmove(to, from, bytes);                     \
  }
COPY(__tsan_memcpy)
COPY(__tsan_memmove)

void* __tsan_memset(void* to, int byte, size_t bytes) {
  TELL(WRITE, to, bytes);
  return memset(to, byte, bytes);
}

/* Each atomic operation is done in the strongest order, which serves for any. */
#define STRONGEST __ATOMIC_SEQ_CST
#define RELEASE(order) ((order) >= __ATOMIC_RELEASE ? TELL(FENCE, NULL, 0) : (void)0)

void __tsan_atomic_signal_fence(int order) { (void)order; }
void __tsan_atomic_thread_fence(int order) {
  RELEASE(order);
  __atomic_thread_fence(STRONGEST);
}

#define UPDATE(bits, name, function, event)                                                 \
  uint##bits##_t __tsan_atomic##bits##_##name(uint##bits##_t* word, uint##bits##_t operand, \
                                              int order) {                                  \
    RELEASE(order), TELL(event, word, sizeof *word);                                        \
    return function(word, operand, STRONGEST);                                              \
  }
#define SWAP_IF(bits, name, Result, Expected, expected_address, result)                            \
  Result __tsan_atomic##bits##_compare_exchange_##name(uint##bits##_t* word, Expected expected,    \
                                                       uint##bits##_t desired, int order) {        \
    RELEASE(order), TELL(ATOMIC_UPDATE, word, sizeof *word);                                       \
    const bool is_done =                                                                           \
        __atomic_compare_exchange_n(word, expected_address, desired, false, STRONGEST, STRONGEST); \
    return (void)is_done, result;                                                                  \
  }
#define ATOMICS(bits)                                                     \
  uint##bits##_t __tsan_atomic##bits##_load(const uint##bits##_t* word) { \
    TELL(ATOMIC_LOAD, word, sizeof *word);                                \
    return __atomic_load_n(word, STRONGEST);                              \
  }                                                                       \
  UPDATE(bits, store, __atomic_exchange_n, ATOMIC_STORE)                  \
  UPDATE(bits, exchange, __atomic_exchange_n, ATOMIC_STORE)               \
  UPDATE(bits, fetch_add, __atomic_fetch_add, ATOMIC_UPDATE)              \
  UPDATE(bits, fetch_sub, __atomic_fetch_sub, ATOMIC_UPDATE)              \
  UPDATE(bits, fetch_and, __atomic_fetch_and, ATOMIC_UPDATE)              \
  UPDATE(bits, fetch_or, __atomic_fetch_or, ATOMIC_UPDATE)                \
  UPDATE(bits, fetch_xor, __atomic_fetch_xor, ATOMIC_UPDATE)              \
  UPDATE(bits, fetch_nand, __atomic_fetch_nand, ATOMIC_UPDATE)            \
  SWAP_IF(bits, strong, int, uint##bits##_t*, expected, is_done)          \
  SWAP_IF(bits, weak, int, uint##bits##_t*, expected, is_done)            \
  SWAP_IF(bits, val, uint##bits##_t, uint##bits##_t, &expected, expected)
ATOMICS(8)
ATOMICS(16)
ATOMICS(32)
ATOMICS(64)

/* Memory that a kernel allocates is its own to use, whichever thread had it before. The two that
 * are C++'s `new` may be missing. */
#define ALLOCATOR(name, parameters, arguments, total)    \
  __attribute__((weak)) void* __real_##name parameters;  \
  void* __wrap_##name parameters {                       \
    void* memory = __real_##name arguments;              \
    if (memory != NULL) TELL(ALLOCATION, memory, total); \
    return memory;                                       \
  }
ALLOCATOR(malloc, (size_t bytes), (bytes), bytes)
ALLOCATOR(calloc, (size_t count, size_t bytes), (count, bytes), count* bytes)
ALLOCATOR(realloc, (void* old, size_t bytes), (old, bytes), bytes)
ALLOCATOR(_Znwm, (size_t bytes), (bytes), bytes)
ALLOCATOR(_Znam, (size_t bytes), (bytes), bytes)

/* The start of what the compiler says of an access whose type doesn't suit its address. */
struct Mismatch {
  const char* file;
  uint32_t line, column;
  const void* type;
  uint8_t log2_alignment;
};

void __ubsan_handle_type_mismatch_v1(const struct Mismatch* mismatch, void* address) {
  TELL(MISALIGNED, address, (size_t)1 << mismatch->log2_alignment);
}

void __ubsan_handle_shift_out_of_bounds(void) { TELL(WIDE_SHIFT, NULL, 0); }
void __ubsan_handle_float_cast_overflow(void) { TELL(WIDE_CAST, NULL, 0); }
void __ubsan_handle_out_of_bounds(void) { TELL(BAD_INDEX, NULL, 0); }
void __ubsan_handle_divrem_overflow(void) { TELL(BAD_DIVISION, NULL, 0); }

/* NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses) */
