/*
 * A small reader of C types: scalars, vectors, typedefs, and structs of those and of arrays. It
 * gives up, with a type that is not known, on unions, attributes, pointers and computed lengths.
 *
 * A pointer to bytes often stands for something else, as all of OpenCV's do. Its type is then
 * assumed from the casts of it, and of the pointers that are declared as copies of it. Where the
 * casts disagree, or cannot be traced to a parameter, it is only guessed.
 */
#include "shimreport/replay/parameters.h"

#include "clc/builtins.h"

#include <stdlib.h>

#define QUALIFIERS                                                                           \
    " const volatile restrict __restrict global __global constant __constant local __local " \
    "private __private typedef "

enum {
    LARGEST_ELEMENT = 65536,
    MAX_DEPTH = 16,
};

const struct element_type unknown_type = {"byte", "B", TYPE_UNKNOWN};

struct type {
    const char *name;
    const char *layout; /* NULL if it is not known */
    size_t alignment;
    unsigned pointers;
};

struct reading {
    struct arena *arena;
    struct declarations all;
    unsigned depth;
};

static struct tokens slice(struct tokens tokens, size_t start, size_t end)
{
    return (struct tokens){tokens.items + start, end > start ? end - start : 0};
}

/* The first `mark` from `start` on that is outside brackets, or else the end. */
static size_t find_mark(struct arena *arena, struct tokens tokens, size_t start, const char *mark)
{
    size_t at = start;
    for (; at < tokens.count && !tokens_have(tokens, at, mark); at++) {
        if (word_is_among(tokens.items[at].text, " ( [ { "))
            at = closing_bracket(arena, tokens, at);
    }
    return at;
}

static const char *repeated(struct arena *arena, const char *layout, size_t count)
{
    struct arena_text text = {0};
    for (size_t i = 0; i < count; i++)
        arena_add(arena, &text, layout);
    return arena_string(&text);
}

static struct type built_in_type(struct arena *arena, const char *word)
{
    static const char *const codes[][2] = {
        {"void", "B"},   {"char", "b"}, {"uchar", "B"}, {"short", "h"},
        {"ushort", "H"}, {"int", "i"},  {"uint", "I"},  {"long", "q"},
        {"ulong", "Q"},  {"half", "e"}, {"float", "f"}, {"double", "d"},
    };
    const char *plain = starts_with(word, "atomic_") ? word + strlen("atomic_") : word;
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        const char *width = plain + (starts_with(plain, codes[i][0]) ? strlen(codes[i][0]) : 0);
        if (width == plain || (*width && !word_is_among(width, " 2 3 4 8 16 ")))
            continue;
        size_t lanes = *width ? strtoul(width, NULL, 10) : 1;
        const char *layout =
            arena_printf(arena, "%s%s", repeated(arena, codes[i][1], lanes),
                         repeated(arena, "x", lanes == 3 ? layout_size(codes[i][1]) : 0));
        return (struct type){word, layout, .alignment = layout_size(layout)};
    }
    return (struct type){0};
}

static struct type read_type(struct reading *work, struct tokens tokens, size_t *at);

/* Applies the stars and lengths round the name in "*name[4]". */
static struct type declared_as(struct arena *arena, struct type type, struct tokens declarator,
                               const char **name)
{
    for (size_t i = 0; i < declarator.count; i++) {
        const struct token *token = &declarator.items[i];
        if (token_is(token, "*")) {
            type.pointers++;
        } else if (token_is(token, "[") && tokens_have(declarator, i + 2, "]") && type.layout) {
            size_t length = strtoul(declarator.items[i + 1].text, NULL, 0);
            bool fits = length > 0 && length <= LARGEST_ELEMENT / layout_size(type.layout);
            type.layout = fits ? repeated(arena, type.layout, length) : NULL;
            i += 2;
        } else if (token->kind != TOKEN_WORD) {
            type.layout = NULL;
        } else if (!word_is_among(token->text, QUALIFIERS) && !*name) {
            *name = token->text;
        }
    }
    return type;
}

static void pad(struct arena *arena, struct type *type, size_t alignment)
{
    size_t size = layout_size(type->layout);
    type->layout = arena_printf(arena, "%s%s", type->layout,
                                repeated(arena, "x", ROUND_UP(size, alignment) - size));
}

static struct type read_members(struct reading *work, struct tokens body)
{
    struct arena *arena = work->arena;
    struct type whole = {"struct", "", .alignment = 1};
    for (size_t at = 0; at < body.count;) {
        struct type base = read_type(work, body, &at);
        struct tokens list = slice(body, 0, find_mark(arena, body, at, ";"));
        do {
            const char *name = NULL;
            size_t end = find_mark(arena, list, at, ",");
            struct type member = declared_as(arena, base, slice(list, at, end), &name);
            if (!member.layout || member.pointers || strlen(whole.layout) > LARGEST_ELEMENT)
                return (struct type){0};
            pad(arena, &whole, member.alignment);
            whole.layout = arena_printf(arena, "%s%s", whole.layout, member.layout);
            whole.alignment = MAX(whole.alignment, member.alignment);
            at = end + 1;
        } while (at < list.count);
    }
    pad(arena, &whole, whole.alignment);
    return *whole.layout ? whole : (struct type){0};
}

static struct type read_tagged(struct reading *work, const char *tag)
{
    for (size_t i = 0; i < work->all.count; i++) {
        struct tokens tokens = work->all.items[i].tokens;
        size_t at = tokens_have(tokens, 0, "typedef");
        if (!tokens_have(tokens, at + 1, tag) || !tokens_have(tokens, at + 2, "{"))
            continue;
        struct type type = read_type(work, tokens, &at);
        return tokens_have(tokens, at, "__attribute__") ? (struct type){0} : type;
    }
    return (struct type){0};
}

/* `at` is just after the word "struct". */
static struct type read_struct(struct reading *work, struct tokens tokens, size_t *at)
{
    const char *tag = tokens_have(tokens, *at, "{") ? NULL : tokens_text(tokens, (*at)++);
    if (!tokens_have(tokens, *at, "{"))
        return read_tagged(work, tag);
    size_t open = *at;
    *at = closing_bracket(work->arena, tokens, open) + 1;
    return read_members(work, slice(tokens, open + 1, *at - 1));
}

static struct type read_typedef(struct reading *work, const char *wanted)
{
    for (size_t i = 0; i < work->all.count; i++) {
        struct tokens tokens = work->all.items[i].tokens;
        tokens.count--; /* the semicolon */
        if (work->all.items[i].kind != DECLARES_TYPE || tokens_have(tokens, 1, wanted) ||
            find_mark(work->arena, tokens, 0, wanted) == tokens.count)
            continue;
        size_t at = 0;
        struct type base = read_type(work, tokens, &at);
        for (size_t end; at < tokens.count; at = end + 1) {
            const char *name = NULL;
            end = find_mark(work->arena, tokens, at, ",");
            struct type type = declared_as(work->arena, base, slice(tokens, at, end), &name);
            if (name && strcmp(name, wanted) == 0)
                return type;
        }
    }
    return (struct type){0};
}

/* C lets "unsigned short int" be spelled in many ways. NULL if no such words come next. */
static const char *read_integer_name(struct arena *arena, struct tokens tokens, size_t *at)
{
    const char *sign = NULL;
    const char *size = "int";
    for (; word_is_among(tokens_text(tokens, *at), " signed unsigned char short int long ");
         ++*at) {
        const char *word = tokens.items[*at].text;
        if (strcmp(word, "unsigned") == 0)
            sign = "u";
        else if (!sign)
            sign = "";
        if (word_is_among(word, " char short long "))
            size = word;
    }
    return sign ? arena_printf(arena, "%s%s", sign, size) : NULL;
}

/* Reads up to the first declarator. */
static struct type read_type(struct reading *work, struct tokens tokens, size_t *at)
{
    while (*at < tokens.count && word_is_among(tokens.items[*at].text, QUALIFIERS))
        ++*at;
    const char *word = read_integer_name(work->arena, tokens, at);
    if (!word && *at < tokens.count)
        word = tokens.items[(*at)++].text;
    if (!word || work->depth == MAX_DEPTH)
        return (struct type){0};
    work->depth++;
    struct type type = built_in_type(work->arena, word);
    if (strcmp(word, "struct") == 0)
        type = read_struct(work, tokens, at);
    else if (!type.layout && !builtin_is_vocabulary(word))
        type = read_typedef(work, word);
    work->depth--;
    return type;
}

/* What the kernel does with one parameter. */
struct uses {
    struct strings names; /* its own, and those of its copies */
    struct type cast;
    bool has_integers; /* it is cast to them, or is read as the bytes that it is declared to be */
};

struct tracing {
    struct reading *reading;
    struct uses *parameters;
    size_t count;
    struct type stray; /* a cast of some other pointer, which may have been made from any */
};

static bool has_floats(const char *layout)
{
    return layout && strpbrk(layout, "efd");
}

static bool goes_by(const struct uses *uses, const char *word)
{
    for (size_t i = 0; i < uses->names.count; i++) {
        if (strcmp(uses->names.items[i], word) == 0)
            return true;
    }
    return false;
}

/* The word that an expression starts with, after any brackets, casts to pointers and &. */
static const char *first_operand(struct arena *arena, struct tokens code, size_t at)
{
    for (; word_is_among(tokens_text(code, at), " ( & "); at++) {
        size_t close = tokens_have(code, at, "(") ? closing_bracket(arena, code, at) : at;
        if (tokens_have(code, close - 1, "*"))
            at = close;
    }
    return tokens_text(code, at);
}

/* Floating point wins, since the other guess would accuse a board of its rounding. */
static void prefer(struct type *chosen, struct type cast)
{
    if (!chosen->layout || (!has_floats(chosen->layout) && has_floats(cast.layout)))
        *chosen = cast;
}

static void note_cast(struct tracing *work, struct tokens code, size_t open)
{
    struct arena *arena = work->reading->arena;
    size_t close = closing_bracket(arena, code, open);
    size_t at = open + 1;
    struct tokens inside = slice(code, 0, close);
    if (!tokens_have(code, close - 1, "*") || (find_mark(arena, inside, at, "__global") == close &&
                                               find_mark(arena, inside, at, "global") == close))
        return;
    struct type cast = read_type(work->reading, inside, &at);
    const char *operand = first_operand(arena, code, close + 1);
    bool is_traced = false;
    for (size_t i = 0; cast.layout && i < work->count; i++) {
        struct uses *uses = &work->parameters[i];
        if (!goes_by(uses, operand))
            continue;
        prefer(&uses->cast, cast);
        uses->has_integers |= !has_floats(cast.layout) && layout_size(cast.layout) > 1;
        is_traced = true;
    }
    if (cast.layout && !is_traced)
        prefer(&work->stray, cast);
}

/* Whether the word at `at` is the name in "type *const name = ". */
static bool declares_pointer(struct tokens code, size_t at)
{
    size_t star = at - 1;
    while (word_is_among(tokens_text(code, star), QUALIFIERS))
        star--;
    return tokens_have(code, at + 1, "=") && tokens_have(code, star, "*") && star > 0 &&
           code.items[star - 1].kind == TOKEN_WORD && !tokens_have(code, star - 1, "else");
}

static void note_word(struct tracing *work, struct tokens code, size_t at)
{
    struct arena *arena = work->reading->arena;
    const char *word = code.items[at].text;
    const char *source = declares_pointer(code, at) ? first_operand(arena, code, at + 2) : NULL;
    bool is_indexed = tokens_have(code, at + 1, "[") && !tokens_have(code, at - 1, "&");
    for (size_t i = 0; i < work->count; i++) {
        struct uses *uses = &work->parameters[i];
        uses->has_integers |= is_indexed && strcmp(word, uses->names.items[0]) == 0;
        if (source && goes_by(uses, source) && !goes_by(uses, word))
            ARENA_PUSH(arena, uses->names, word);
    }
}

static struct element_type type_in_use(struct element_type declared, const struct uses *uses,
                                       struct type stray)
{
    bool is_bytes = layout_size(declared.layout) == 1;
    struct type cast = uses->cast.layout || !is_bytes ? uses->cast : stray;
    if (declared.certainty != TYPE_DECLARED || !cast.layout || layout_size(cast.layout) == 1)
        return declared;
    if (has_floats(declared.layout) && !has_floats(cast.layout))
        return (struct element_type){declared.name, declared.layout, TYPE_GUESSED};
    if (!is_bytes && (has_floats(declared.layout) || !has_floats(cast.layout)))
        return declared;
    bool is_guess =
        has_floats(cast.layout) && (!is_bytes || uses->has_integers || !uses->cast.layout);
    return (struct element_type){cast.name, cast.layout, is_guess ? TYPE_GUESSED : TYPE_ASSUMED};
}

static void follow_casts(struct reading *reading, struct strings names, struct element_types types)
{
    struct tracing work = {reading,
                           arena_alloc(reading->arena, (names.count + 1) * sizeof(struct uses)),
                           .count = names.count};
    for (size_t i = 0; i < names.count; i++)
        ARENA_PUSH(reading->arena, work.parameters[i].names, names.items[i]);
    for (size_t i = 0; i < reading->all.count; i++) {
        struct tokens code = reading->all.items[i].tokens;
        for (size_t at = 1; at < code.count; at++) {
            if (tokens_have(code, at, "("))
                note_cast(&work, code, at);
            else if (code.items[at].kind == TOKEN_WORD)
                note_word(&work, code, at);
        }
    }
    for (size_t i = 0; i < types.count; i++)
        types.items[i] = type_in_use(types.items[i], &work.parameters[i], work.stray);
}

static struct tokens parameter_list(struct arena *arena, struct declarations reached,
                                    const char *kernel)
{
    for (size_t i = 0; i < reached.count; i++) {
        struct tokens tokens = reached.items[i].tokens;
        size_t name = find_mark(arena, tokens, 0, kernel);
        if (reached.items[i].kind == DECLARES_FUNCTION && tokens_have(tokens, name + 1, "("))
            return slice(tokens, name + 2, closing_bracket(arena, tokens, name + 1));
    }
    arena_fail(arena, "its parameters were not found");
}

struct element_types parameter_types(struct arena *arena, struct declarations reached,
                                     const char *kernel)
{
    struct reading work = {arena, .all = reached};
    struct tokens list = parameter_list(arena, reached, kernel);
    struct element_types types = {0};
    struct strings names = {0};
    for (size_t at = 0, end; at < list.count; at = end + 1) {
        const char *name = NULL;
        end = find_mark(arena, list, at, ",");
        struct type type = read_type(&work, slice(list, 0, end), &at);
        type = declared_as(arena, type, slice(list, at, end), &name);
        struct element_type declared = {type.name, type.layout, TYPE_DECLARED};
        ARENA_PUSH(arena, types, type.layout && type.pointers == 1 ? declared : unknown_type);
        ARENA_PUSH(arena, names, name ? name : "");
    }
    follow_casts(&work, names, types);
    return types;
}

struct element_type image_element_type(cl_channel_type channel)
{
    static const struct {
        cl_channel_type channel;
        struct element_type type;
    } rows[] = {
        {CL_SNORM_INT8, {"char", "b", TYPE_NORMALISED}},
        {CL_SNORM_INT16, {"short", "h", TYPE_NORMALISED}},
        {CL_UNORM_INT8, {"uchar", "B", TYPE_NORMALISED}},
        {CL_UNORM_INT16, {"ushort", "H", TYPE_NORMALISED}},
        {CL_UNORM_SHORT_565, {"packed pixel", "H", TYPE_UNKNOWN}},
        {CL_UNORM_SHORT_555, {"packed pixel", "H", TYPE_UNKNOWN}},
        {CL_UNORM_INT_101010, {"packed pixel", "I", TYPE_UNKNOWN}},
        {CL_SIGNED_INT8, {"char", "b", TYPE_DECLARED}},
        {CL_SIGNED_INT16, {"short", "h", TYPE_DECLARED}},
        {CL_SIGNED_INT32, {"int", "i", TYPE_DECLARED}},
        {CL_UNSIGNED_INT8, {"uchar", "B", TYPE_DECLARED}},
        {CL_UNSIGNED_INT16, {"ushort", "H", TYPE_DECLARED}},
        {CL_UNSIGNED_INT32, {"uint", "I", TYPE_DECLARED}},
        {CL_HALF_FLOAT, {"half", "e", TYPE_DECLARED}},
        {CL_FLOAT, {"float", "f", TYPE_DECLARED}},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (rows[i].channel == channel)
            return rows[i].type;
    }
    return unknown_type;
}
