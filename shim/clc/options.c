#include "clc/options.h"

#define SPACES " \t\r\n"

static const char *next_word(struct arena *arena, const char **rest)
{
    const char *start = *rest + strspn(*rest, SPACES);
    const char *end = start;
    for (bool is_quoted = false; *end && (is_quoted || !strchr(SPACES, *end)); end++)
        is_quoted ^= *end == '"';
    *rest = end;
    return arena_copy(arena, start, (size_t)(end - start));
}

struct strings options_split(struct arena *arena, const char *options)
{
    struct strings split = {0};
    for (const char *word; *(word = next_word(arena, &options));) {
        if (word[0] == '-' && word[1] && !word[2] && strchr("DUI", word[1]))
            word = arena_printf(arena, "%s%s", word, next_word(arena, &options));
        ARENA_PUSH(arena, split, word);
    }
    return split;
}

const char *options_join(struct arena *arena, struct strings options)
{
    struct arena_text joined = {0};
    for (size_t i = 0; i < options.count; i++) {
        const char *option = options.items[i];
        arena_add(arena, &joined, i > 0 ? " " : "");
        /* The specification has a space there, and some compilers insist on it. */
        if (option[0] == '-' && option[1] && strchr("DUI", option[1]))
            option = arena_printf(arena, "%.2s %s", option, option + 2);
        arena_add(arena, &joined, option);
    }
    return arena_string(&joined);
}

const char *option_value(const char *option, const char *macro)
{
    if (!starts_with(option, "-D") || !starts_with(option + 2, macro))
        return NULL;
    const char *after = option + 2 + strlen(macro);
    if (*after == '=')
        return after + 1;
    return *after ? NULL : "1";
}

const char *options_standard(struct strings options)
{
    const char *standard = NULL;
    for (size_t i = 0; i < options.count; i++) {
        if (starts_with(options.items[i], "-cl-std="))
            standard = options.items[i];
    }
    return standard;
}

static bool leaves_source_alone(const char *option)
{
    if (starts_with(option, "-cl-"))
        return !strchr(option, '+'); /* C++ for OpenCL is another language */
    if (starts_with(option, "-W"))
        return !strchr(option, ','); /* as in -Wp,-include */
    return starts_with(option, "-I") || starts_with(option, "-O") || strcmp(option, "-w") == 0 ||
           strcmp(option, "-g") == 0;
}

const char *options_as_directives(struct arena *arena, struct strings options)
{
    struct arena_text text = {0};
    for (size_t i = 0; i < options.count; i++) {
        const char *option = options.items[i];
        /* Drivers differ on whether quotes and backslashes reach the compiler. */
        bool is_plain = !strpbrk(option, "\"'\\") && !strstr(option, "/*");
        const char *equals = strchrnul(option, '=');
        if (is_plain && starts_with(option, "-D"))
            arena_add(arena, &text,
                      arena_printf(arena, "#define %.*s %s\n", (int)(equals - option - 2),
                                   option + 2, *equals ? equals + 1 : "1"));
        else if (is_plain && starts_with(option, "-U"))
            arena_add(arena, &text, arena_printf(arena, "#undef %s\n", option + 2));
        else if (!leaves_source_alone(option))
            arena_fail(arena, "the effect of its build option %.80s is not known", option);
    }
    return arena_string(&text);
}
