/*
 * A declaration at file scope goes if it uses a missing extension, or mentions one that has gone.
 * Nothing within a declaration is ever changed, so no double becomes a float.
 *
 * A use that the table misses stays in the source, and the compiler rejects the build again. The
 * exception is a literal such as 0.1, which it would quietly read as a float. So those count as
 * uses.
 */
#include "clc/dialect_extensions.h"

#include "clc/declarations.h"
#include "clc/dialect_literals.h"
#include "clc/pragmas.h"
#include "clc/word_table.h"

#include <fnmatch.h>

#define DOUBLES "cl_khr_fp64"
/* Without these, the same code may compile and do something else. */
#define CHANGE_MEANING " cl_khr_select_fprounding_mode cl_khr_byte_addressable_store "

/* A token, with what stands round it in its declaration. */
typedef bool use_test(struct tokens tokens, size_t at);

static bool fits(const char *pattern, const char *word)
{
    return fnmatch(pattern, word, 0) == 0;
}

/* A type, its vectors, and the conversions to them. */
static bool is_of_type(const char *word, const char *type)
{
    word += starts_with(word, "as_") ? 3 : starts_with(word, "convert_") ? 8 : 0;
    if (!starts_with(word, type))
        return false;
    const char *rest = word + strlen(type);
    const char *rounding = rest + strspn(rest, "0123456789");
    return !*rounding || fits("_rt[eznp]", rounding);
}

static bool uses_doubles(struct tokens tokens, size_t at)
{
    return is_of_type(tokens.items[at].text, "double");
}

/* A pointer to half needs no extension, and neither do vload_half() and vstore_half(). */
static bool uses_halves(struct tokens tokens, size_t at)
{
    const char *word = tokens.items[at].text;
    if (tokens.items[at].kind == TOKEN_NUMBER)
        return fits("*[hH]", word);
    size_t next = at + 1 + tokens_have(tokens, at + 1, "const");
    return is_of_type(word, "half") &&
           !(strcmp(word, "half") == 0 && tokens_have(tokens, next, "*"));
}

static bool uses_long_atomics(struct tokens tokens, size_t at)
{
    for (size_t i = 0; starts_with(tokens.items[at].text, "atom_") && i < tokens.count; i++) {
        if (word_is_among(tokens.items[i].text, " long ulong "))
            return true;
    }
    return false;
}

static bool uses_sub_groups(struct tokens tokens, size_t at)
{
    const char *word = tokens.items[at].text;
    return strstr(word, "sub_group") && tokens_have(tokens, at + 1, "(");
}

static bool writes_3d_image(struct tokens tokens, size_t at)
{
    return tokens_have(tokens, at, "image3d_t") &&
           word_is_among(tokens_text(tokens, at - 1), " write_only __write_only ");
}

static const struct feature {
    const char *extension;
    use_test *is_used;
    bool needs_no_pragma; /* a use alone shows that the code needs it */
} features[] = {
    {DOUBLES, uses_doubles, true},
    {"cl_khr_fp16", uses_halves, false},
    {"cl_khr_int64_base_atomics", uses_long_atomics, false},
    {"cl_khr_int64_extended_atomics", uses_long_atomics, false},
    {"cl_khr_subgroups", uses_sub_groups, false},
    {"cl_intel_subgroups", uses_sub_groups, false},
    {"cl_khr_3d_image_writes", writes_3d_image, false},
};

static bool is_listed(const char *extensions, const char *name)
{
    return list_has_name(extensions, (struct excerpt){name, (int)strlen(name)});
}

static bool is_among(struct strings names, const char *name)
{
    for (size_t i = 0; i < names.count; i++) {
        if (strcmp(names.items[i], name) == 0)
            return true;
    }
    return false;
}

const char *extension_missing_in(struct arena *arena, const char *directive, const char *extensions)
{
    struct tokens words = tokens_of(arena, directive);
    const char *name = tokens_text(words, 3);
    bool names_one = tokens_have(words, 0, "pragma") && tokens_have(words, 1, "OPENCL") &&
                     tokens_have(words, 2, "EXTENSION") && tokens_have(words, 4, ":") &&
                     words.items[3].kind == TOKEN_WORD && strcmp(name, "all") != 0;
    return names_one && !is_listed(extensions, name) ? name : NULL;
}

static const char *missing_in_pragma(struct arena *arena, const struct token *token,
                                     const char *extensions)
{
    return token->kind == TOKEN_PRAGMA ? extension_missing_in(arena, token->text, extensions)
                                       : NULL;
}

static void add_once(struct arena *arena, struct strings *names, const char *name)
{
    if (!is_among(*names, name))
        ARENA_PUSH(arena, *names, name);
}

void extensions_add_missing(struct arena *arena, struct tokens code, const char *extensions,
                            struct strings *missing)
{
    for (size_t at = 0; at < code.count; at++) {
        const char *name = missing_in_pragma(arena, &code.items[at], extensions);
        if (name && word_is_among(name, CHANGE_MEANING))
            arena_fail(arena, "its code may mean something else without %s", name);
        if (name)
            add_once(arena, missing, name);
        if (name && strcmp(name, "cl_amd_fp64") == 0 && !is_listed(extensions, DOUBLES))
            add_once(arena, missing, DOUBLES);
        for (const struct feature *row = features; row < features + COUNT_OF(features); row++) {
            if (row->needs_no_pragma && row->is_used(code, at) &&
                !is_listed(extensions, row->extension))
                add_once(arena, missing, row->extension);
        }
    }
}

/* The language's constants that are doubles. Those that are floats end in _F. */
static bool is_double_constant(const char *word)
{
    return starts_with(word, "DBL_") ||
           word_is_among(word, " HUGE_VAL M_E M_LOG2E M_LOG10E M_LN2 M_LN10 M_PI M_PI_2 M_PI_4 "
                               "M_1_PI M_2_PI M_2_SQRTPI M_SQRT2 M_SQRT1_2 ");
}

bool extension_adds_type(const char *name)
{
    return word_is_among(name, " " DOUBLES " cl_amd_fp64 cl_khr_fp16 ");
}

struct strings extensions_doubtful_macros(struct arena *arena, struct tokens source,
                                          struct strings missing)
{
    struct strings macros = {0};
    bool lacks_doubles = is_among(missing, DOUBLES);
    for (size_t at = 0; at < source.count; at++) {
        const char *word = source.items[at].text;
        bool comes_with_doubles =
            is_double_constant(word) || word_is_among(word, " __opencl_c_fp64 FP_FAST_FMA ");
        if ((lacks_doubles && comes_with_doubles) ||
            (is_among(missing, word) && !extension_adds_type(word)))
            add_once(arena, &macros, word);
    }
    return macros;
}

/* Why the token needs a missing extension, or NULL. */
static const char *need_at(const struct pruning *work, struct tokens tokens, size_t at)
{
    const struct token *token = &tokens.items[at];
    for (const struct feature *row = features; row < features + COUNT_OF(features); row++) {
        if (is_among(work->missing, row->extension) && row->is_used(tokens, at))
            return arena_printf(work->arena, "uses %.60s at line %u, and the device lacks %s",
                                token->text, token->presumed_line, row->extension);
    }
    if (is_among(work->missing, DOUBLES) &&
        (is_double_constant(token->text) ||
         (!work->literals_are_floats && literal_needs_double(tokens, at))))
        return arena_printf(
            work->arena, "uses %.60s at line %u, which is a double, and the device lacks " DOUBLES,
            token->text, token->presumed_line);
    return NULL;
}

/* The names of what has gone, each with its reason. */
struct gone {
    struct word_table functions;
    struct word_table others;
};

/* OpenCL C has no pointers to functions, so a name that is not called is of something else. */
static const char *inherited_need(const struct gone *gone, struct tokens tokens)
{
    const char *need = NULL;
    for (size_t at = 0; at < tokens.count && !need; at++) {
        size_t next = at + 1;
        while (tokens_have(tokens, next, ")"))
            next++;
        if (tokens_have(tokens, next, "("))
            need = word_table_find(&gone->functions, tokens.items[at].text);
        if (!need && !word_is_among(tokens_text(tokens, at - 1), " . -> "))
            need = word_table_find(&gone->others, tokens.items[at].text);
    }
    return need;
}

static void note_gone(struct arena *arena, struct gone *gone, const struct declaration *declaration,
                      const char *need)
{
    bool is_function = declaration->kind <= DECLARES_PROTOTYPE;
    for (size_t i = 0; i < declaration->names.count; i++)
        word_table_put(arena, is_function ? &gone->functions : &gone->others,
                       declaration->names.items[i], (char *)need);
}

/* For each declaration, why it must go, or NULL. A prototype can pass a need back up the source. */
static const char **find_needs(const struct pruning *work, struct declarations declarations)
{
    const char **needs = arena_alloc(work->arena, declarations.count * sizeof *needs);
    struct gone gone = {0};
    for (bool is_first = true, has_grown = true; has_grown; is_first = false) {
        has_grown = false;
        for (size_t i = 0; i < declarations.count; i++) {
            struct tokens tokens = declarations.items[i].tokens;
            if (needs[i])
                continue;
            for (size_t at = 0; is_first && at < tokens.count && !needs[i]; at++)
                needs[i] = need_at(work, tokens, at);
            if (!needs[i])
                needs[i] = inherited_need(&gone, tokens);
            if (needs[i])
                note_gone(work->arena, &gone, &declarations.items[i], needs[i]);
            has_grown |= needs[i] != NULL;
        }
    }
    return needs;
}

static bool is_kernel(const struct declaration *declaration)
{
    for (size_t at = 0;
         declaration->kind == DECLARES_FUNCTION && !tokens_have(declaration->tokens, at, "{");
         at++) {
        if (word_is_among(declaration->tokens.items[at].text, " kernel __kernel "))
            return true;
    }
    return false;
}

static void list_omissions(struct pruning *work, struct declarations declarations,
                           const char **needs)
{
    size_t kernels = 0;
    for (size_t i = 0; i < declarations.count; i++) {
        if (!is_kernel(&declarations.items[i]))
            continue;
        kernels++;
        if (needs[i])
            ARENA_PUSH(work->arena, work->omissions,
                       ((struct omission){declarations.items[i].names.items[0],
                                          arena_printf(work->arena, "it %s", needs[i])}));
    }
    if (kernels > 0 && work->omissions.count == kernels)
        arena_fail(work->arena, "%s %.60s cannot run here: %s",
                   kernels > 1 ? "no kernel would remain, and" : "its kernel",
                   work->omissions.items[0].kernel, work->omissions.items[0].reason);
}

struct tokens extensions_prune(struct pruning *work, struct tokens code)
{
    struct declarations declarations = declarations_of(work->arena, code);
    const char **needs = find_needs(work, declarations);
    list_omissions(work, declarations, needs);
    bool *is_gone = arena_alloc(work->arena, code.count * sizeof *is_gone);
    for (size_t i = 0; i < declarations.count; i++) {
        struct tokens tokens = declarations.items[i].tokens;
        for (size_t at = 0; needs[i] && at < tokens.count; at++)
            is_gone[&tokens.items[at] - code.items] = !pragma_outlasts_function(&tokens.items[at]);
    }
    struct tokens kept = {0};
    for (size_t at = 0; at < code.count; at++) {
        if (!is_gone[at] && !missing_in_pragma(work->arena, &code.items[at], work->extensions))
            tokens_push(work->arena, &kept, code.items[at]);
    }
    return kept;
}
