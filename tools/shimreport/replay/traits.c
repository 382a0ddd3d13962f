#include "shimreport/replay/traits.h"

#include "clc/builtins.h"
#include "clc/options.h"
#include "shimreport/replay/saved.h"

#define ADDRESS_TYPES " size_t ptrdiff_t intptr_t uintptr_t "
#define VERSION_MACROS " __OPENCL_VERSION__ __OPENCL_C_VERSION__ __IMAGE_SUPPORT__ "
/* These have the same value, or none, in every compiler that is given the same options. */
#define PORTABLE_MACROS                                                                       \
    " __ENDIAN_LITTLE__ __FAST_RELAXED_MATH__ __cplusplus __CUDACC__ __CUDA_ARCH__ _MSC_VER " \
    "_WIN32 "

struct reading {
    struct arena *arena;
    const char *source;
    const char *options;
    const char *kernel;
    struct compiler compiler;
    struct traits traits;
    const char *found;
};

static bool matches(const char *pattern, const char *word)
{
    return g_regex_match_simple(pattern, word, 0, 0);
}

/* Adding and the like give the same total in any order, unless the old value is used. */
static bool is_ordering(struct tokens code, size_t at)
{
    const char *word = code.items[at].text;
    if (!(starts_with(word, "atom_") || starts_with(word, "atomic_")) ||
        !tokens_have(code, at + 1, "("))
        return false;
    bool is_statement = at > 0 && word_is_among(code.items[at - 1].text, " ; { } ) : else ");
    if (is_statement && tokens_have(code, at - 1, ")")) /* and not a cast */
        is_statement =
            word_is_among(tokens_text(code, group_before(code, at) - 1), " if for while ");
    return !is_statement || matches("xchg|exchange|store", word);
}

/* A name such as half_size or fast_path is the program's own, unless it is called. */
static bool is_built_in(struct tokens code, size_t at)
{
    enum builtin kind = builtin_of(code.items[at].text);
    return kind == BUILTIN_TYPE || kind == BUILTIN_MACRO ||
           (kind != BUILTIN_NONE && tokens_have(code, at + 1, "("));
}

static bool is_about_floats(const char *word)
{
    return strstr(word, "float") || strstr(word, "double") || strstr(word, "half") ||
           strstr(word, "_imagef") || strstr(word, "_imageh") || starts_with(word, "M_");
}

static bool is_float_number(const char *number)
{
    return strpbrk(number, strpbrk(number, "xX") ? "pP" : ".eE") != NULL;
}

static void note_built_in(struct traits *traits, const char *word)
{
    enum builtin kind = builtin_of(word);
    traits->uses_floats |= is_about_floats(word);
    traits->has_loose_maths |= starts_with(word, "native_") || starts_with(word, "half_") ||
                               starts_with(word, "fast_") || strcmp(word, "CLK_FILTER_LINEAR") == 0;
    if (kind == BUILTIN_LOCAL_ID || kind == BUILTIN_GROUP_ID || kind == BUILTIN_BARRIER ||
        kind == BUILTIN_COLLECTIVE)
        traits->group_call = word;
    if (kind == BUILTIN_COLLECTIVE && strstr(word, "sub_group"))
        traits->sub_group_call = word;
}

static void note_words(struct traits *traits, struct tokens code)
{
    for (size_t at = 0; at < code.count; at++) {
        const struct token *token = &code.items[at];
        if (token->kind == TOKEN_NUMBER)
            traits->uses_floats |= is_float_number(token->text);
        if (token->kind == TOKEN_WORD && is_built_in(code, at))
            note_built_in(traits, token->text);
        if (!traits->ordering && is_ordering(code, at))
            traits->ordering = token->text;
    }
}

static void read_kernel(void *context)
{
    struct reading *work = context;
    struct tokens code =
        preprocess(work->arena, work->source, work->options, work->compiler).tokens;
    struct declarations reached =
        declarations_reach(work->arena, declarations_of(work->arena, code), work->kernel);
    for (size_t i = 0; i < reached.count; i++)
        note_words(&work->traits, reached.items[i].tokens);
    work->traits.has_state =
        matches("-cl-std=CL[23C]", work->options) && declarations_have_state(reached);
    work->traits.types = parameter_types(work->arena, reached, work->kernel);
}

/* Takes in other kernels and dead branches too, so it errs towards doubt. */
static void read_whole_text(void *context)
{
    struct reading *work = context;
    work->traits.uses_floats = is_about_floats(work->options); /* as in -DT=float */
    note_words(&work->traits, tokens_of(work->arena, work->options));
    note_words(&work->traits, tokens_of(work->arena, work->source));
}

struct traits traits_of(struct pool *pool, const char *source, const char *options,
                        const char *kernel, struct compiler compiler)
{
    struct reading work = {arena_in(pool), source, options, kernel, .compiler = compiler};
    if (!source || !(arena_try(work.arena, read_kernel, &work) ||
                     arena_try(work.arena, read_whole_text, &work)))
        work.traits.uses_floats = true;
    work.traits.may_be_reordered = matches("-cl-(fast-relaxed-math|unsafe-math)", options);
    work.traits.has_loose_maths |= work.traits.may_be_reordered;
    return work.traits;
}

static bool is_defined_by_program(const struct reading *work, struct tokens text, const char *word)
{
    for (size_t at = 0; at < text.count; at++) {
        if (text.items[at].kind == TOKEN_DIRECTIVE && tokens_have(text, at + 1, "define") &&
            tokens_have(text, at + 2, word))
            return true;
    }
    struct strings options = options_split(work->arena, work->options);
    for (size_t i = 0; i < options.count; i++) {
        if (option_value(options.items[i], word))
            return true;
    }
    return false;
}

static const char *device_macro_in(const struct reading *work, struct tokens text,
                                   struct tokens condition)
{
    for (size_t i = 1; i < condition.count; i++) {
        const char *word = condition.items[i].text;
        if (matches("^(cl_|cles_|CL_VERSION_|FP_FAST_|__opencl_c_)", word) ||
            (word[0] == '_' && !word_is_among(word, PORTABLE_MACROS) &&
             !is_defined_by_program(work, text, word)))
            return word;
    }
    return NULL;
}

/* A branch that holds only pragmas, as most tests of cl_khr_fp64 do, chooses no code. */
static void find_device_macro(void *context)
{
    struct reading *work = context;
    struct tokens text = tokens_of(work->arena, work->source);
    struct strings open = {0}; /* for each #if that is open, the device's macro that it rests on */
    ARENA_PUSH(work->arena, open, NULL);
    for (size_t at = 0; at < text.count && !work->found; at++) {
        const char **innermost = &open.items[open.count - 1];
        const char *word = text.items[at].text;
        if (text.items[at].kind != TOKEN_DIRECTIVE) {
            work->found = word_is_among(word, VERSION_MACROS) ? word : *innermost;
            continue;
        }
        struct tokens words = tokens_directive(text, at);
        const char *name = tokens_text(words, 0);
        if (word_is_among(name, " define undef "))
            continue; /* its words count as code */
        if (word_is_among(name, " if ifdef ifndef "))
            ARENA_PUSH(work->arena, open,
                       *innermost ? *innermost : device_macro_in(work, text, words));
        else if (starts_with(name, "elif") && !*innermost)
            *innermost = device_macro_in(work, text, words);
        else if (strcmp(name, "endif") == 0 && open.count > 1)
            open.count--;
        at += words.count + 1;
    }
}

const char *source_device_macro(struct pool *pool, const char *source, const char *options)
{
    ON_SCOPE_EXIT(arena_free) struct arena arena = {0};
    struct reading work = {&arena, source, .options = options};
    arena_try(&arena, find_device_macro, &work);
    return pool_string(pool, work.found);
}

/* A size_t that is a function's own variable is harmless. One in memory, or measured, is not. */
static void find_address_width(void *context)
{
    struct reading *work = context;
    struct tokens text = tokens_of(work->arena, work->source);
    bool is_in_a_type = false;
    for (size_t at = 1; at < text.count && !work->found; at++) {
        const char *word = text.items[at].text;
        bool is_measured = at > 1 && tokens_have(text, at - 2, "sizeof");
        if (word_is_among(word, " struct union "))
            is_in_a_type = tokens_have(text, at + 1, "{") || tokens_have(text, at + 2, "{");
        is_in_a_type &= strcmp(word, "}") != 0;
        if (word_is_among(word, ADDRESS_TYPES) &&
            (is_in_a_type || is_measured || tokens_have(text, at + 1, "*") ||
             tokens_have(text, at - 1, "typedef")))
            work->found = word;
        if (strcmp(word, "sizeof") == 0 && tokens_have(text, at + 1, "(") &&
            tokens_have(text, closing_bracket(work->arena, text, at + 1) - 1, "*"))
            work->found = word;
    }
}

bool source_shows_address_width(const char *source)
{
    ON_SCOPE_EXIT(arena_free) struct arena arena = {0};
    struct reading work = {&arena, .source = source};
    arena_try(&arena, find_address_width, &work);
    return work.found != NULL;
}
