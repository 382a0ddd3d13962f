/*
 * For LD_AUDIT: counts the OpenCL references that a program takes and drops, by other means than
 * the shim's. It prints the balance for each kind at exit, and takes every call to have succeeded.
 */
#include "base/base.h"

#include <link.h>
#include <stdio.h>

static struct kind {
    const char *name;
    const char *made_by[2];
    const char *counted_as;
    _Atomic long balance;
} kinds[] = {
    {"context", {"clCreateContext"}, .counted_as = "Context"},
    {"queue", {"clCreateCommandQueue"}, .counted_as = "CommandQueue"},
    {"buffer", {"clCreateBuffer", "clCreateImage"}, .counted_as = "MemObject"},
    {"program", {"clCreateProgram"}, .counted_as = "Program"},
    {"kernel", {"clCreateKernel"}, .counted_as = "Kernel"},
    {"event", {"clCreateUserEvent"}, .counted_as = "Event"},
};

enum {
    EVENTS = 5,
    WORDS = 14
};

static bool has_seen_calls;

/* The position, from 0, of the parameter that receives an event; or 0. */
static size_t event_position(const char *name)
{
    if (strcmp(name, "clEnqueueNDRangeKernel") == 0 || strcmp(name, "clEnqueueWriteBuffer") == 0)
        return 8;
    return strcmp(name, "clEnqueueReadImage") == 0 || strcmp(name, "clEnqueueWriteImage") == 0 ? 10
                                                                                               : 0;
}

static void count(const char *name, const uintptr_t *arguments, uintptr_t result)
{
    has_seen_calls = true;
    kinds[EVENTS].balance += event_position(name) && arguments[event_position(name)];
    for (struct kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
        for (size_t i = 0; i < COUNT_OF(kind->made_by) && kind->made_by[i]; i++)
            kind->balance += starts_with(name, kind->made_by[i]) && result;
        if (starts_with(name, "clRetain") &&
            strcmp(name + strlen("clRetain"), kind->counted_as) == 0)
            kind->balance++;
        if (starts_with(name, "clRelease") &&
            strcmp(name + strlen("clRelease"), kind->counted_as) == 0)
            kind->balance--;
    }
}

/* Every OpenCL parameter is a word, so one type of function can stand for them all. */
typedef uintptr_t word;
typedef word function(word, word, word, word, word, word, word, word, word, word, word, word, word,
                      word);

static struct binding {
    const char *name;
    function *real;
} bindings[64];

/* clang-format off */
#define RELAY(high, low) \
    static word relay##high##low(word a, word b, word c, word d, word e, word f, word g, word h, \
                                 word i, word j, word k, word l, word m, word n) \
    { \
        const struct binding *to = &bindings[8 * (high) + (low)]; \
        word result = to->real(a, b, c, d, e, f, g, h, i, j, k, l, m, n); \
        count(to->name, (word[WORDS]){a, b, c, d, e, f, g, h, i, j, k, l, m, n}, result); \
        return result; \
    }
#define NAME(high, low) relay##high##low,
#define EIGHT(X, high) X(high, 0) X(high, 1) X(high, 2) X(high, 3) X(high, 4) X(high, 5) X(high, 6) X(high, 7)
#define ALL(X) EIGHT(X, 0) EIGHT(X, 1) EIGHT(X, 2) EIGHT(X, 3) EIGHT(X, 4) EIGHT(X, 5) EIGHT(X, 6) EIGHT(X, 7)
ALL(RELAY)
static function *const relays[] = {ALL(NAME)};
/* clang-format on */

unsigned la_version(unsigned version)
{
    return version;
}

unsigned la_objopen(struct link_map *map, __attribute__((unused)) Lmid_t space,
                    __attribute__((unused)) uintptr_t *cookie)
{
    if (strstr(map->l_name, "libOpenCL"))
        return LA_FLG_BINDTO;
    return strstr(map->l_name, "pocl") ? 0 : LA_FLG_BINDFROM;
}

uintptr_t la_symbind64(Elf64_Sym *symbol, __attribute__((unused)) unsigned index, uintptr_t *from,
                       uintptr_t *to, __attribute__((unused)) unsigned *flags, const char *name)
{
    bool is_counted =
        starts_with(name, "clCreate") || starts_with(name, "clRe") || event_position(name);
    for (size_t i = 0; is_counted && *from != *to && i < COUNT_OF(bindings); i++) {
        if (!bindings[i].name || strcmp(bindings[i].name, name) == 0) {
            bindings[i] = (struct binding){name, (function *)symbol->st_value};
            return (uintptr_t)relays[i];
        }
    }
    return symbol->st_value;
}

__attribute__((destructor)) static void print_balances(void)
{
    for (size_t i = 0; has_seen_calls && i < COUNT_OF(kinds); i++)
        fprintf(stderr, "audit: %s %ld\n", kinds[i].name, (long)kinds[i].balance);
}
