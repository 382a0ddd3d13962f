/* The text with its headers copied in. Folded kernels that users keep depend on its very lines. */
#include "clc/includes.h"

#include <criterion/criterion.h>

static const char *const files[][2] = {
    {"/i/plain.h", "int plain;\n"},
    {"/i/once.h", "#pragma once\nint once;\n"},
    {"/i/outer.h", "#include \"plain.h\"\nint outer;"},
};

static const char *read_header(struct arena *arena, const char *path)
{
    (void)arena;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (strcmp(path, files[i][0]) == 0)
            return files[i][1];
    }
    return NULL;
}

static bool find_header(struct arena *arena, const char *path, struct header_status *status)
{
    status->file.inode = (unsigned char)base_name(path)[1];
    return read_header(arena, path) != NULL;
}

struct flattening {
    struct arena arena;
    const char *text;
};

static void flatten(void *context)
{
    struct flattening *work = context;
    const struct header_reader reader = {.find = find_header, .read = read_header};
    work->text = includes_flatten(
        &work->arena, source_tree_read(&work->arena, work->text, "-I /i", "/w", &reader));
}

static void expect_flattened(const char *source, const char *expected)
{
    struct flattening work = {.text = source};
    cr_expect(arena_try(&work.arena, flatten, &work));
    cr_expect_str_eq(work.text, expected);
    arena_free(&work.arena);
}

Test(includes, the_lines_are_those_of_the_first_release)
{
    expect_flattened("a\n#include <outer.h>\nb\n",
                     "a\n#line 1\n#line 1\nint plain;\n\n\n#line 2\nint outer;\n\n#line 3\nb\n");
    expect_flattened("#include \"once.h\"\n",
                     "#line 1\n#ifndef gpushim_once_0_6e\n#line 1\n#define gpushim_once_0_6e\n\n"
                     "#line 2\nint once;\n\n\n#endif\n\n\n#line 2\n");
    expect_flattened("#if A\n#include <none.h>\n#endif\nb",
                     "#if A\n#error its header <none.h> cannot be read\n\n#line 3\n#endif\nb");
}

Test(includes, the_programs_own_numbering_is_taken_up_again)
{
    expect_flattened("#line 50 \"x.cl\"\n\n#include <plain.h>\n",
                     "#line 50 \"x.cl\"\n\n#line 1\nint plain;\n\n\n#line 52\n");
    expect_flattened("#line N\n#include <plain.h>\n",
                     "#line N\n#line 1\nint plain;\n\n\n"
                     "#error its own #line directives leave its line numbers unclear\n");
}

Test(includes, a_branch_that_may_be_dead_does_not_move_line_numbers)
{
    expect_flattened("#if A\n#include <plain.h>\n#endif\n__LINE__",
                     "#if A\n#line 1\nint plain;\n\n\n#line 3\n#endif\n\n#line 4\n__LINE__");
}

Test(includes, a_source_without_includes_is_not_read)
{
    cr_expect_not(source_may_include("// This licence must be included.\nint including;"));
    cr_expect(source_may_include(" #\tinclude <a.h>"));
    cr_expect(source_may_include("%:include <a.h>"));
}
