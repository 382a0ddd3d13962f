/* Small tools that every layer uses. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h> /* MIN and MAX */
#include <time.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define ROUND_UP(value, step) (((value) + (step)-1) / (step) * (step))

/* Data that different threads write is aligned to this. */
#define CACHE_LINE 64

#define EXPORTED __attribute__((visibility("default")))
#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))
#define ON_SCOPE_EXIT(function) __attribute__((cleanup(function)))
/* For the branch that few calls take. Kept apart, it costs the others no registers and no stack. */
#define RARE __attribute__((cold, noinline))
/* For code that runs before a sanitizer has started, or reads memory that is not ours. */
#define UNSANITIZED __attribute__((no_sanitize("address", "thread", "undefined")))

/* The other C library is musl, which has no macro of its own. */
#ifdef __GLIBC__
#define IS_GLIBC true
/* The static TLS model never allocates and never enters the dynamic linker. A layer takes its room
 * from a reserve that all opened libraries share, so large data belongs on the heap. */
#define PER_THREAD _Thread_local __attribute__((tls_model("initial-exec")))
#else
#define IS_GLIBC false
/* musl cannot open a library with that model, and does not allocate for any other. */
#define PER_THREAD _Thread_local
#endif

/* Relaxed atomics, for counters that cannot be declared _Atomic because they live in a file. */
#define LOAD(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)
#define STORE(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELAXED)
#define ADD(field, amount) __atomic_add_fetch(&(field), amount, __ATOMIC_RELAXED)

/* Embeds a file as a NUL-terminated string. The path is relative to the source root. */
#define EMBED_TEXT(name, path)                                                              \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection"); \
    extern const char name[] __attribute__((visibility("hidden")))

static inline void restore_errno(const int *saved)
{
    errno = *saved;
}

/* Puts errno back when the enclosing block ends. */
#define KEEP_ERRNO ON_SCOPE_EXIT(restore_errno) __attribute__((unused)) const int kept_errno = errno

static inline bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Unlike tolower() and strcasecmp(), these two ignore the host's locale. */
static inline char ascii_lower(char letter)
{
    return (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

static inline bool same_word(const char *a, const char *b)
{
    while (*a && ascii_lower(*a) == ascii_lower(*b)) {
        a++;
        b++;
    }
    return ascii_lower(*a) == ascii_lower(*b);
}

static inline uint64_t clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}
