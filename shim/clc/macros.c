#include "clc/macros.h"

#include "clc/builtins.h"

enum {
    /* Each level takes stack, on a thread that is not ours. */
    MAX_NESTING = 64
};

struct macro {
    const char *name;
    struct strings parameters;
    struct tokens body;
    bool is_defined;
    bool takes_arguments;
    bool is_variadic;
    bool is_unsupported;
    bool is_expanding;
};

/* Tokens still to be read: the input, and above it the replacement of each macro being expanded. */
struct stream {
    struct stream *outer;
    struct tokens rest;
    struct macro *macro;
};

struct arguments {
    struct tokens *items;
    size_t count;
    uint32_t last_line; /* the presumed line where the macro's use ends */
};

static struct macro *find(struct macros *macros, const struct token *token)
{
    struct macro *macro =
        token->kind == TOKEN_WORD ? word_table_find(&macros->by_name, token->text) : NULL;
    return macro && macro->is_defined ? macro : NULL;
}

static size_t parse_parameters(struct arena *arena, struct macro *macro, struct tokens directive)
{
    size_t at = 3;
    for (; at < directive.count && !tokens_have(directive, at, ")"); at++) {
        const char *name = directive.items[at].text;
        macro->is_variadic = strcmp(name, "...") == 0;
        macro->is_unsupported |= macro->is_variadic && directive.items[at - 1].kind == TOKEN_WORD;
        if (strcmp(name, ",") != 0)
            ARENA_PUSH(arena, macro->parameters, macro->is_variadic ? "__VA_ARGS__" : name);
    }
    return MIN(at + 1, directive.count);
}

void macros_apply(struct macros *macros, struct tokens directive)
{
    if (directive.count < 2)
        arena_fail(macros->arena, "it has a #%s with no name", directive.items[0].text);
    struct macro *macro = arena_alloc(macros->arena, sizeof *macro);
    macro->name = directive.items[1].text;
    macro->is_defined = tokens_have(directive, 0, "define");
    macro->takes_arguments = tokens_have(directive, 2, "(") && !directive.items[2].follows_space;
    size_t body = macro->takes_arguments ? parse_parameters(macros->arena, macro, directive) : 2;
    macro->body = (struct tokens){directive.items + body, directive.count - body};
    for (size_t i = 0; i < macro->body.count; i++)
        macro->is_unsupported |= tokens_have(macro->body, i, "__VA_OPT__");
    word_table_put(macros->arena, &macros->by_name, macro->name, macro);
}

/* A macro may be expanded again once its replacement has been read. NULL at the end. */
static const struct token *peek(struct stream **stream)
{
    while ((*stream)->rest.count == 0 && (*stream)->outer) {
        (*stream)->macro->is_expanding = false;
        *stream = (*stream)->outer;
    }
    return (*stream)->rest.count > 0 ? (*stream)->rest.items : NULL;
}

static bool next(struct macros *macros, struct stream **stream, struct token *token)
{
    if (!peek(stream))
        return false;
    *token = *(*stream)->rest.items++;
    (*stream)->rest.count--;
    const struct macro *macro = find(macros, token);
    token->is_final |= macro && macro->is_expanding;
    return true;
}

static struct arguments collect_arguments(struct macros *macros, const struct macro *macro,
                                          struct stream **stream)
{
    struct arguments arguments = {0};
    struct token token;
    next(macros, stream, &token);
    ARENA_PUSH(macros->arena, arguments, (struct tokens){0});
    for (int depth = 1;;) {
        if (!next(macros, stream, &token))
            arena_fail(macros->arena, "the arguments of its macro %s do not end", macro->name);
        depth += token_is(&token, "(") - token_is(&token, ")");
        arguments.last_line = token.presumed_line;
        if (depth == 0)
            break;
        bool is_in_rest = macro->is_variadic && arguments.count == macro->parameters.count;
        if (depth == 1 && token_is(&token, ",") && !is_in_rest)
            ARENA_PUSH(macros->arena, arguments, (struct tokens){0});
        else
            ARENA_PUSH(macros->arena, arguments.items[arguments.count - 1], token);
    }
    if (macro->is_variadic && arguments.count + 1 == macro->parameters.count)
        ARENA_PUSH(macros->arena, arguments, (struct tokens){0});
    bool has_none = macro->parameters.count == 0 && arguments.count == 1;
    if (arguments.count != macro->parameters.count && !has_none)
        arena_fail(macros->arena, "its macro %s gets the wrong number of arguments", macro->name);
    return arguments;
}

static const struct tokens *argument_for(const struct macro *macro, struct arguments arguments,
                                         const struct token *token)
{
    for (size_t i = 0; i < MIN(macro->parameters.count, arguments.count); i++) {
        if (token_is(token, macro->parameters.items[i]))
            return &arguments.items[i];
    }
    return NULL;
}

static void append(struct arena *arena, struct tokens *output, struct tokens more, size_t from)
{
    for (size_t i = from; i < more.count; i++)
        ARENA_PUSH(arena, *output, more.items[i]);
}

/* Then the compiler may have pasted its value, where we have only its name. */
static bool may_be_predefined(const struct token *token)
{
    const char *name = token->text;
    size_t length = strlen(name);
    bool is_reserved = length > 2 && starts_with(name, "__") &&
                       (name[2] != ascii_lower(name[2]) || starts_with(name + length - 2, "__"));
    return token->was_scanned && (is_reserved || builtin_of(name) == BUILTIN_MACRO ||
                                  starts_with(name, "CL_") || starts_with(name, "cl_"));
}

/* Joins the last token of `output` to the first of `right`. */
static void paste(struct arena *arena, struct tokens *output, struct tokens right)
{
    const char *left = output->items[--output->count].text;
    if (may_be_predefined(&output->items[output->count]) || may_be_predefined(right.items))
        arena_fail(arena, "it pastes a name that the compiler may define");
    append(arena, output, tokens_of(arena, arena_printf(arena, "%s%s", left, right.items[0].text)),
           0);
    append(arena, output, right, 1);
}

static void note_reused_ids(struct macros *macros, struct tokens operand)
{
    for (size_t i = 0; i < operand.count; i++) {
        const struct token *token = &operand.items[i];
        enum builtin kind = token->was_scanned ? builtin_of(token->text) : BUILTIN_NONE;
        if (kind == BUILTIN_LOCAL_ID || kind == BUILTIN_GROUP_ID)
            macros->reused_id = token->text;
        if (token->was_scanned && word_is_among(token->text, BUILTINS_OF_THE_WHOLE_LAUNCH))
            macros->reused_launch_id = token->text;
    }
}

static struct tokens substitute(struct macros *macros, const struct macro *macro,
                                struct arguments arguments)
{
    struct token string = {.text = "\"\"", .kind = TOKEN_STRINGIFIED};
    struct tokens body = macro->body;
    struct tokens result = {0};
    size_t operand_start = 0;
    for (size_t i = 0; i < body.count; i++) {
        bool is_pasted = tokens_have(body, i, "##") && i + 1 < body.count;
        i += is_pasted;
        if (!is_pasted)
            operand_start = result.count;
        const struct tokens *argument = argument_for(macro, arguments, &body.items[i]);
        struct tokens piece = argument ? *argument : (struct tokens){&body.items[i], 1};
        if (is_pasted && piece.count > 0)
            note_reused_ids(macros, (struct tokens){piece.items, 1});
        if (tokens_have(body, i + 1, "##") && piece.count > 0)
            note_reused_ids(macros, (struct tokens){piece.items + piece.count - 1, 1});
        if (macro->takes_arguments && tokens_have(body, i, "#") && i + 1 < body.count) {
            const struct tokens *spelled = argument_for(macro, arguments, &body.items[++i]);
            note_reused_ids(macros, spelled ? *spelled : (struct tokens){0});
            piece = (struct tokens){&string, 1};
        }
        if (is_pasted && piece.count == 0 && tokens_have(result, result.count - 1, ","))
            arena_fail(macros->arena, "compilers differ on the \", ##\" in its macro %s",
                       macro->name);
        if (is_pasted && piece.count > 0 && result.count > operand_start)
            paste(macros->arena, &result, piece);
        else if (argument && !is_pasted && !tokens_have(body, i + 1, "##"))
            macros_expand(macros, piece, &result);
        else
            append(macros->arena, &result, piece, 0);
    }
    return result;
}

static void expand_line(struct macros *macros, struct token *token)
{
    token->text = arena_printf(macros->arena, "%u", token->presumed_line);
    token->kind = TOKEN_LINE_NUMBER;
    macros->has_expanded_line = true;
}

void macros_expand(struct macros *macros, struct tokens input, struct tokens *output)
{
    if (++macros->depth > MAX_NESTING)
        arena_fail(macros->arena, "its macros are nested too deeply");
    struct stream whole = {.rest = input};
    struct stream *stream = &whole;
    for (struct token token; next(macros, &stream, &token);) {
        struct macro *macro = token.is_final ? NULL : find(macros, &token);
        if (!macro && token_is(&token, "__LINE__"))
            expand_line(macros, &token);
        const struct token *following = macro && macro->takes_arguments ? peek(&stream) : NULL;
        if (!macro || (macro->takes_arguments && !(following && token_is(following, "(")))) {
            token.was_scanned = true;
            tokens_push(macros->arena, output, token);
            continue;
        }
        if (macro->is_unsupported)
            arena_fail(macros->arena, "its macro %s is not standard C", macro->name);
        struct arguments arguments = {.last_line = token.presumed_line};
        if (macro->takes_arguments)
            arguments = collect_arguments(macros, macro, &stream);
        struct stream *inner = arena_alloc(macros->arena, sizeof *inner);
        *inner = (struct stream){stream, substitute(macros, macro, arguments), macro};
        for (size_t i = 0; i < inner->rest.count; i++) {
            inner->rest.items[i].line = token.line;
            inner->rest.items[i].presumed_line = arguments.last_line;
        }
        macro->is_expanding = true;
        stream = inner;
    }
    macros->depth--;
}
