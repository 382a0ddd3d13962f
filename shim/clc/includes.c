/*
 * Each #include is replaced by "#line 1", the header, and a #line that takes up the includer's own
 * numbering again. Conditions are not evaluated, so headers in dead branches are copied in too.
 *
 * Folded kernels that users keep are tied to the physical lines of this text. No line may be added
 * or removed for a program that does not mention __LINE__.
 */
#include "clc/includes.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MAX_DEPTH = 32
};

struct flattening {
    struct arena *arena;
    bool mentions_line;
    struct arena_text result;
};

/* One copy of a file into the result. */
struct inclusion {
    const struct inclusion *includer;
    const struct source_file *file;
    const char *guard; /* the macro that stands in for #pragma once */
    size_t copied;     /* how much of the text has been dealt with */
    bool has_grown;    /* lines have been added */
    size_t depth;      /* of #if */

    /* The effect of the file's own #line directives. */
    int64_t shift;      /* __LINE__ minus the physical line */
    size_t shift_depth; /* the depth of the last one, which holds only within its branch */
    bool is_shift_unknown;
};

static void emit(struct flattening *work, const char *text)
{
    arena_add(work->arena, &work->result, text);
}

static void copy_up_to(struct flattening *work, struct inclusion *copy, size_t offset)
{
    arena_append(work->arena, &work->result, copy->file->text + copy->copied,
                 offset - copy->copied);
    copy->copied = offset;
}

/* The blank line ends a header whose last line has a splice. */
static void resume_after(struct flattening *work, struct inclusion *copy,
                         const struct directive *directive)
{
    if (copy->is_shift_unknown)
        emit(work, "\n\n#error its own #line directives leave its line numbers unclear");
    else
        emit(work, arena_printf(work->arena, "\n\n#line %" PRId64,
                                directive->last_line + 1 + copy->shift));
    copy->copied = directive->end;
    copy->has_grown = true;
}

static void follow_line(struct inclusion *copy, const struct directive *directive)
{
    size_t digits = strspn(directive->operand, "0123456789");
    copy->is_shift_unknown =
        digits == 0 || digits > 9 || !strchr(" \"", directive->operand[digits]);
    if (!copy->is_shift_unknown)
        copy->shift = strtol(directive->operand, NULL, 10) - ((int64_t)directive->last_line + 1);
    copy->shift_depth = copy->depth;
}

static void end_branch(struct flattening *work, struct inclusion *copy,
                       const struct directive *directive)
{
    if (copy->depth == 0)
        return;
    copy->is_shift_unknown |= copy->shift_depth >= copy->depth;
    copy->depth -= directive->kind == DIRECTIVE_ENDIF;
    /* If the branch was dead, the lines that were added to it counted, and their #line did not. */
    if (copy->has_grown && work->mentions_line) {
        copy_up_to(work, copy, directive->end);
        resume_after(work, copy, directive);
    }
}

/* Once round a cycle is enough for include guards to end it. */
static bool is_nested_too_deeply(const struct inclusion *includer, const struct source_file *header)
{
    size_t depth = 0;
    size_t repeats = 0;
    for (const struct inclusion *outer = includer; outer->includer; outer = outer->includer) {
        depth++;
        repeats += file_identities_equal(outer->file->status.file, header->status.file);
    }
    return depth >= MAX_DEPTH || repeats > 1;
}

static void flatten(struct flattening *work, const struct inclusion *includer,
                    const struct source_file *file);

static void include(struct flattening *work, const struct inclusion *includer,
                    const struct directive *directive)
{
    const char *problem = directive->header ? directive->header->problem : directive->problem;
    if (directive->header && !problem && is_nested_too_deeply(includer, directive->header))
        problem = "is nested too deeply";
    if (problem || !directive->header) {
        emit(work,
             arena_printf(work->arena, "#error its header %s %s", directive->operand, problem));
        return;
    }
    emit(work, "#line 1\n");
    flatten(work, includer, directive->header);
}

static void follow(struct flattening *work, struct inclusion *copy,
                   const struct directive *directive)
{
    switch (directive->kind) {
    case DIRECTIVE_INCLUDE:
        copy_up_to(work, copy, directive->start);
        include(work, copy, directive);
        resume_after(work, copy, directive);
        break;
    case DIRECTIVE_ONCE:
        copy_up_to(work, copy, directive->start);
        emit(work, arena_printf(work->arena, "#define %s", copy->guard));
        resume_after(work, copy, directive);
        break;
    case DIRECTIVE_LINE:
        follow_line(copy, directive);
        break;
    case DIRECTIVE_IF:
        copy->depth++;
        break;
    case DIRECTIVE_ELSE:
    case DIRECTIVE_ENDIF:
        end_branch(work, copy, directive);
        break;
    }
}

/* NULL if the file has no #pragma once. */
static const char *guard_of(struct arena *arena, const struct source_file *file)
{
    for (size_t i = 0; i < file->directives.count; i++) {
        if (file->directives.items[i].kind == DIRECTIVE_ONCE)
            return arena_printf(arena, "gpushim_once_%" PRIx64 "_%" PRIx64,
                                file->status.file.device, file->status.file.inode);
    }
    return NULL;
}

static void flatten(struct flattening *work, const struct inclusion *includer,
                    const struct source_file *file)
{
    struct inclusion copy = {includer, file, guard_of(work->arena, file),
                             .copied = starts_with(file->text, "\xEF\xBB\xBF") ? 3 : 0};
    if (copy.guard)
        emit(work, arena_printf(work->arena, "#ifndef %s\n#line 1\n", copy.guard));
    for (size_t i = 0; i < file->directives.count; i++)
        follow(work, &copy, &file->directives.items[i]);
    emit(work, file->text + copy.copied);
    if (copy.guard)
        emit(work, "\n\n#endif\n");
}

const char *includes_flatten(struct arena *arena, const struct source_tree *tree)
{
    struct flattening work = {arena, .mentions_line = tree->mentions_line};
    flatten(&work, NULL, tree->files.items[0]);
    return arena_string(&work.result);
}
