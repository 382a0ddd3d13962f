#include "fold/fold.h"

#include "clc/declarations.h"
#include "clc/layout.h"
#include "clc/pragmas.h"
#include "clc/preprocess.h"
#include "fold/analyse.h"
#include "fold/build.h"
#include "fold/control.h"
#include "fold/declarators.h"
#include "fold/divergence.h"
#include "fold/frames.h"
#include "fold/types.h"
#include "fold/uniformity.h"
#include "formats/fold.h"

EMBED_TEXT(compiler_faults, "kernels/compiler_faults.cl");
EMBED_TEXT(folded_copies, "kernels/folded_copies.cl");
EMBED_TEXT(folded_ids, "kernels/folded_ids.cl");

struct job {
    struct arena arena;
    const char *source;
    const char *kernel;
    const char *standard;
    struct parser parsers[2]; /* of the source, and of the result */
    const char *folded;
};

static struct program program_of(struct arena *arena, struct tokens tokens)
{
    return (struct program){arena, tokens, declarations_of(arena, tokens),
                            .is_accounted = arena_alloc(arena, tokens.count * sizeof(bool))};
}

/* Other kernels may use what clang does not know, and are no reason to decline this one. */
static struct tokens without_other_functions(struct arena *arena, struct tokens tokens,
                                             const char *kernel)
{
    struct declarations declarations = declarations_of(arena, tokens);
    declarations_reach(arena, declarations, kernel);
    struct tokens kept = {0};
    const struct declaration *next = declarations.items;
    for (const struct token *token = tokens.items; token < tokens.items + tokens.count; token++) {
        bool is_inside =
            next < declarations.items + declarations.count && token >= next->tokens.items;
        if (!is_inside || next->is_reached || next->kind > DECLARES_PROTOTYPE ||
            pragma_outlasts_function(token))
            ARENA_PUSH(arena, kept, *token);
        next += is_inside && token + 1 == next->tokens.items + next->tokens.count;
    }
    return kept;
}

static void check_names(const struct program *program)
{
    for (size_t at = 0; at < program->tokens.count; at++) {
        const char *word = token_at(program, at);
        if (starts_with(word, "gpushim_") || starts_with(word, "GPUSHIM_"))
            decline(program, at, "it has its own meaning for %s", word);
        /* Said here, since clang would call it undeclared if it is from a later version. */
        if (tokens_have(program->tokens, at + 1, "(") && builtin_of(word) == BUILTIN_COLLECTIVE &&
            !declarations_define(program->declarations, word))
            decline(program, at, "it uses %s", word);
    }
}

static struct node *find_kernel(const struct program *program, const char *name)
{
    FOR_EACH_NODE (function, program->functions) {
        if (body_of(function) && strcmp(name_of(program, function), name) == 0)
            return function;
    }
    decline(program, SIZE_MAX, "there is no kernel %s", name);
}

static void forget_last_pass(struct node *node)
{
    node->region = node->last_read_in = 0;
    node->replacement = NULL;
    FOR_EACH_NODE (part, node->children)
        forget_last_pass(part);
}

/* Printing is what finds a variable in another region than its own, so it is repeated until it
 * finds none. Each pass privatises more, so this ends. */
static struct folding fold_until_settled(struct program *program, struct node *function)
{
    struct folding folding;
    do {
        forget_last_pass(function);
        FOR_EACH_NODE (parameter, function->children) {
            if (function->has_callers && parameter->construct == PARAMETER &&
                !type_is_handle(parameter->type))
                parameter->replacement =
                    arena_printf(program->arena, "gpushim_frame" PER_ITEM ".%s",
                                 frame_member_for(program, parameter));
        }
        folding = folding_of(program);
        fold_body(&folding, function);
    } while (folding_is_stale(&folding));
    return folding;
}

static bool is_first_declaration(const struct program *program, const struct node *function)
{
    size_t first = 0;
    while (program->functions.items[first]->target != function->target)
        first++;
    return program->functions.items[first] == function;
}

/* The original, with the logical item as a first parameter if it needs that. */
static void print_plain_signature(struct printer *out, const struct node *function)
{
    struct program *program = out->program;
    size_t rest = function->span.first;
    if (function->target->needs_item && function->target->has_callers) {
        bool has_parameters = child(function, 0) && child(function, 0)->construct == PARAMETER;
        rest = function->name + 2;
        print_span(out, function, (struct span){function->span.first, rest});
        print(out, "unsigned gpushim_item%s", has_parameters ? "," : "");
        if (!has_parameters && tokens_have(program->tokens, rest, "void"))
            program->is_accounted[rest++] = true;
    }
    print_span(out, function, (struct span){rest, signature_end(function)});
}

static void print_function(struct printer *out, struct node *function)
{
    struct program *program = out->program;
    bool has_frame = function->target->is_folded && function->target->has_callers;
    struct printer signature = {.program = program};
    struct printer frame = {.program = program};
    if (has_frame) {
        print_frame(is_first_declaration(program, function) ? out : &frame, function);
        print_folded_signature(&signature, function);
    } else {
        print_plain_signature(&signature, function);
    }
    if (function->is_folded) {
        struct folding folding = fold_until_settled(program, function);
        print(out, "%s %s %s", arena_string(&folding.ahead.text), arena_string(&signature.text),
              arena_string(&folding.once.text));
    } else {
        print(out, "%s", arena_string(&signature.text));
        print_span(out, function, (struct span){signature_end(function), function->span.end});
    }
}

static void leave_out(struct printer *out, const struct node *function)
{
    for (size_t at = function->span.first; at < function->span.end; at++) {
        if (pragma_outlasts_function(&out->program->tokens.items[at]))
            print_span(out, NULL, (struct span){at, at + 1});
    }
    consume(out->program, function->span);
}

static const char *print_program(struct program *program)
{
    struct printer out = {.program = program};
    size_t printed = 0;
    FOR_EACH_NODE (function, program->functions) {
        print_span(&out, NULL, (struct span){printed, function->span.first});
        if (!function->target)
            print_span(&out, NULL, function->span);
        else if (function->target->is_reached)
            print_function(&out, function);
        else
            leave_out(&out, function);
        printed = function->span.end;
    }
    print_span(&out, NULL, (struct span){printed, program->tokens.count});
    for (size_t at = 0; at < program->tokens.count; at++) {
        if (!program->is_accounted[at])
            decline(program, at, "there is no place for its %s%s",
                    program->tokens.items[at].kind == TOKEN_PRAGMA ? "#" : "",
                    token_at(program, at));
    }
    return arena_string(&out.text);
}

/* Only a device can settle the conditions of compiler_faults.cl, so this takes each #else. */
static const char *without_faults(struct arena *arena)
{
    struct arena_text kept = {0};
    for (const char *rest = compiler_faults; (rest = strstr(rest, "\n#else\n"));) {
        rest += strlen("\n#else");
        arena_append(arena, &kept, rest, (size_t)(strstr(rest, "#endif") - rest));
    }
    return arena_string(&kept);
}

/* A driver's compiler runs inside the host, so it is never given what does not compile. */
static void check_result(struct job *job, const char *text)
{
    const char *faults = without_faults(&job->arena);
    const size_t one = 1;
    const char *sized = arena_printf(&job->arena, FOLD_SIZES FOLD_NONE_MISSING "%s%s%s", 2 * one,
                                     one, one, one, faults, folded_ids, text);
    struct program result = program_of(&job->arena, preprocessed_tokens(&job->arena, sized));
    for (size_t at = 0; at < result.tokens.count; at++)
        result.tokens.items[at].presumed_line = 0; /* its lines are not the program's */
    parser_read(&job->parsers[1], &result, job->standard, "the folded text would not compile");
}

static bool needs_copies(const struct program *program)
{
    for (size_t at = 0; at < program->tokens.count; at++) {
        if (builtin_of(token_at(program, at)) == BUILTIN_COPY ||
            tokens_have(program->tokens, at, "event_t"))
            return true;
    }
    return false;
}

static void run(void *context)
{
    struct job *job = context;
    struct arena *arena = &job->arena;
    struct program program =
        program_of(arena, without_other_functions(arena, preprocessed_tokens(arena, job->source),
                                                  job->kernel));
    check_names(&program);
    parser_read(&job->parsers[0], &program, job->standard, FOLD_UNREADABLE);
    build_functions(&program, &job->parsers[0]);
    analyse_kernel(&program, find_kernel(&program, job->kernel));
    uniformity_find(&program);
    divergence_find(&program);
    const char *text = layout_of(arena, tokens_of(arena, print_program(&program)), LAYOUT_READABLE);
    if (needs_copies(&program))
        text = arena_printf(arena, "%s\n%s", folded_copies, text);
    check_result(job, text);
    job->folded = arena_printf(arena, FOLD_FORMAT FOLD_EVEN_BY_DEFAULT "%s\n%s\n%s" FOLD_ENDING,
                               compiler_faults, folded_ids, text);
}

bool fold(const char *source, const char *kernel, const char *standard, struct text *answer)
{
    struct job job = {.source = source, .kernel = kernel, .standard = standard};
    bool is_folded = arena_try(&job.arena, run, &job);
    if (is_folded)
        text_add(answer, job.folded);
    else
        text_printf(answer, FOLD_DECLINED "%s\n", job.arena.problem);
    for (size_t i = 0; i < COUNT_OF(job.parsers); i++)
        parser_free(&job.parsers[i]);
    arena_free(&job.arena);
    return is_folded;
}
