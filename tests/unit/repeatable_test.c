#include "clc/repeatable.h"

#include <criterion/criterion.h>

struct checking {
    struct arena arena;
    const char *source;
    const char *options;
};

static void check(void *context)
{
    struct checking *work = context;
    repeatable_check(&work->arena,
                     source_tree_read(&work->arena, work->source, work->options, NULL, NULL),
                     work->options);
}

Test(repeatable, what_a_key_cannot_hold)
{
    static const char *const cases[][3] = {
        {"int TIME, __TIMER; /* __TIME__ */", "-D A=\"b c\" -I x -cl-mad-enable -w", ""},
        {"char a[] = __DATE__;", "", "it may use __DATE__"},
        {"char a[] = __TI\\\nMESTAMP__;", "", "it may use __TIMESTAMP__"},
        {"char a[] = JOIN(__TI, ME__);", "", "it may use __TIME__"},
        {"", "-D NOW=\"__TIME__\"", "it may use __TIME__"},
        {"#if __has_include(\"a.h\")\n#endif", "", "it uses __has_include"},
        {"#include_next <a.h>", "", "it uses #include_next"},
        {"#inc\\\nlude \"a.h\"", "", "its header \"a.h\" cannot be read"},
        {"", "-include a.h", "the effect of its build option -include is not known"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct checking work = {.source = cases[i][0], .options = cases[i][1]};
        bool passes = arena_try(&work.arena, check, &work);
        cr_expect_str_eq(passes ? "" : work.arena.problem, cases[i][2]);
        arena_free(&work.arena);
    }
}
