/*
 * The linker's --wrap sends the shim's uses of the heap here. A signal handler that found the
 * host's allocator locked by its own thread could neither allocate nor fork(), and one that jumped
 * away would leave it locked. The Makefile has the same list.
 */
#include "runtime/host.h"

#include <glob.h>
#include <stdarg.h>

/* NOLINTBEGIN(*-reserved-identifier,bugprone-macro-parentheses): the linker's names */
#define WRAP(name, type, parameters, arguments) \
    type __real_##name parameters;              \
    type __wrap_##name parameters;              \
    type __wrap_##name parameters               \
    {                                           \
        SCOPED_UNINTERRUPTED;                   \
        return __real_##name arguments;         \
    }

WRAP(malloc, void *, (size_t size), (size))
WRAP(calloc, void *, (size_t count, size_t size), (count, size))
WRAP(realloc, void *, (void *old, size_t size), (old, size))
WRAP(strdup, char *, (const char *text), (text))
WRAP(strndup, char *, (const char *text, size_t size), (text, size))
WRAP(getcwd, char *, (char *room, size_t size), (room, size))
WRAP(realpath, char *, (const char *path, char *room), (path, room))
WRAP(vasprintf, int, (char **text, const char *format, va_list values), (text, format, values))

#define WRAP_VOID(name, parameters, arguments) \
    void __real_##name parameters;             \
    void __wrap_##name parameters;             \
    void __wrap_##name parameters              \
    {                                          \
        SCOPED_UNINTERRUPTED;                  \
        __real_##name arguments;               \
    }

WRAP_VOID(qsort, (void *items, size_t count, size_t size, int (*order)(const void *, const void *)),
          (items, count, size, order))

#define GLOB_PARAMETERS \
    (const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *found)
#ifdef __GLIBC__
WRAP(glob64, int, GLOB_PARAMETERS, (pattern, flags, on_error, found))
WRAP_VOID(globfree64, (glob_t * found), (found))
#else
WRAP(glob, int, GLOB_PARAMETERS, (pattern, flags, on_error, found))
WRAP_VOID(globfree, (glob_t * found), (found))
#endif

void __real_free(void *memory);
void __wrap_free(void *memory);

/* Most calls free a text that stayed empty, which must cost nothing. */
void __wrap_free(void *memory)
{
    if (memory) {
        SCOPED_UNINTERRUPTED;
        __real_free(memory);
    }
}
/* NOLINTEND(*-reserved-identifier,bugprone-macro-parentheses) */
