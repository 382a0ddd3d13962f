/*
 * gpushim-fold KERNEL [-cl-std=VERSION]
 *
 * Reads preprocessed OpenCL C, and prints the kernel folded so that each work-item runs several.
 * If that cannot be exact it prints "declined: " and why, and exits with 1. See docs/folding.md.
 */
#include "clc/declarations.h"
#include "clc/layout.h"
#include "fold/rewrite.h"
#include "fold/study.h"
#include "fold/turns.h"
#include "formats/fold.h"

#include <stdio.h>

EMBED_TEXT(folded_ids, "kernels/folded_ids.cl");

struct job {
    struct arena arena;
    struct program program;
    struct node *kernel;
};

/* The original, with the logical item as a first parameter if it needs that. */
static const char *plain_signature(const struct program *program, const struct node *definition,
                                   struct tokens written)
{
    size_t open = 1;
    while (open < written.count &&
           !(tokens_have(written, open - 1, definition->name) && tokens_have(written, open, "(")))
        open++;
    size_t end = 0;
    while (end + 1 < written.count && !word_is_among(written.items[end].text, " { ; "))
        end++;
    size_t start = written.items[0].start;
    if (open >= end)
        decline(definition, "the declaration of %s is not understood", definition->name);
    bool is_void = tokens_have(written, open + 1, "void") && tokens_have(written, open + 2, ")");
    bool has_more = !is_void && !tokens_have(written, open + 1, ")");
    return pool_printf(
        program->pool, "%suint gpushim_item%s%s",
        text_between(program, start, written.items[open].end), has_more ? ", " : "",
        text_between(program, written.items[open + 1 + is_void].start, written.items[end].start));
}

static const char *fold_function(struct job *job, const struct declaration *declaration)
{
    struct program *program = &job->program;
    struct node *definition = program_definition(program, declaration->names.items[0]);
    bool has_body = declaration->kind == DECLARES_FUNCTION;
    struct tokens written = declaration->tokens;
    if (!definition || !definition->is_reached || (definition == job->kernel && !has_body))
        return "";
    const char *signature = text_between(program, written.items[0].start,
                                         has_body ? last_child(definition)->start
                                                  : written.items[written.count - 1].start);
    bool is_folded = definition == job->kernel || definition->has_barrier;
    if (definition != job->kernel && g_regex_match_simple("\\b(__)?kernel\\b", signature, 0, 0))
        decline(definition, "it calls the kernel %s", definition->name);
    if (definition != job->kernel && (is_folded || definition->needs_item))
        signature = is_folded ? folded_signature(program, definition)
                              : plain_signature(program, definition, written);
    if (!has_body)
        return pool_printf(program->pool, "%s;", signature);
    const char *body = is_folded ? folded_body(program, definition, definition == job->kernel)
                                 : rewrite(program, last_child(definition), false);
    return pool_keep(program->pool, g_strconcat(signature, body, NULL), g_free);
}

static struct tokens without_directives(struct arena *arena, struct tokens tokens)
{
    struct tokens code = {0};
    for (size_t i = 0; i < tokens.count; i++) {
        if (tokens.items[i].kind == TOKEN_DIRECTIVE)
            i += tokens_directive(tokens, i).count + 1;
        else
            ARENA_PUSH(arena, code, tokens.items[i]);
    }
    return code;
}

static void fold_program(void *context)
{
    struct job *job = context;
    struct arena *arena = &job->arena;
    const char *source = job->program.source;
    struct declarations declarations =
        declarations_of(arena, without_directives(arena, tokens_of(arena, source)));
    struct arena_text folded = {0};
    size_t copied = 0;
    for (const struct declaration *at = declarations.items;
         at < declarations.items + declarations.count; at++) {
        if (at->kind != DECLARES_FUNCTION && at->kind != DECLARES_PROTOTYPE)
            continue;
        arena_append(arena, &folded, source + copied, at->tokens.items[0].start - copied);
        arena_add(arena, &folded, fold_function(job, at));
        copied = at->tokens.items[at->tokens.count - 1].end;
    }
    arena_add(arena, &folded, source + copied);
    printf("%s\n%s" FOLD_ENDING, folded_ids,
           layout_of(arena, tokens_of(arena, arena_string(&folded)), LAYOUT_READABLE));
}

int main(int count, char **arguments)
{
    if (count < 2 || count > 3 || arguments[1][0] == '-' ||
        (count == 3 && !starts_with(arguments[2], "-cl-std="))) {
        fputs("usage: gpushim-fold KERNEL [-cl-std=VERSION] < PREPROCESSED.cl\nThe shim and "
              "shimreport fold run this for you.\n",
              stderr);
        return 2;
    }
    g_autoptr(GString) source = g_string_new(NULL);
    char bytes[4096];
    for (size_t size; (size = fread(bytes, 1, sizeof bytes, stdin)) > 0;)
        g_string_append_len(source, bytes, (gssize)size);
    struct job job = {.program = {pool_new(), .source = source->str}};
    program_parse(&job.program, count == 3 ? arguments[2] : "-cl-std=CL1.2");
    job.kernel = program_definition(&job.program, arguments[1]);
    if (!job.kernel)
        decline(NULL, "there is no kernel %s", arguments[1]);
    study_function(&job.program, job.kernel);
    if (!arena_try(&job.arena, fold_program, &job))
        decline(NULL, "%s", job.arena.problem);
    arena_free(&job.arena);
    pool_free(job.program.pool);
    return fflush(stdout) == 0 ? 0 : 2;
}
