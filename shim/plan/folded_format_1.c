#include "plan/folded_format_1.h"

#include "clc/builtins.h"
#include "clc/declarations.h"

struct search {
    struct arena *arena;
    const char *folded;
};

/* Such a function takes the items' states first. */
static bool has_barrier(const struct search *search, const char *function)
{
    return builtin_of(function) == BUILTIN_BARRIER ||
           strstr(search->folded,
                  arena_printf(search->arena, "void %s(uint * gpushim_state", function));
}

/* A variable in local memory, or one whose address is taken. */
static bool may_change_in_a_call(struct tokens body, const char *name)
{
    bool is_in_local_declaration = false;
    for (size_t at = 1; at < body.count; at++) {
        is_in_local_declaration |= builtin_of(body.items[at].text) == BUILTIN_LOCAL;
        is_in_local_declaration &= !word_is_among(body.items[at].text, " ; = ) ");
        if (tokens_have(body, at, name) && !tokens_have(body, at - 1, "*") &&
            (tokens_have(body, at - 1, "&") ||
             (is_in_local_declaration && !tokens_have(body, at + 1, "["))))
            return true;
    }
    return false;
}

/* Whether the statement reads memory or has an effect ahead of `at`, and after any assignment. */
static bool has_operand_before(struct tokens body, size_t at)
{
    size_t call = at;
    while (!word_is_among(tokens_text(body, --at), " ; { } = += -= *= /= %= &= |= ^= <<= >>= ")) {
        const struct token *token = &body.items[at];
        bool is_indirection =
            token_is(token, "*") && word_is_among(tokens_text(body, at - 1), " = ( , + - ");
        bool is_name = token->kind == TOKEN_WORD && !builtin_is_vocabulary(token->text);
        size_t group = token_is(token, ")") ? group_before(body, at + 1) : call;
        bool ends_call = group < call && body.items[group - 1].kind == TOKEN_WORD &&
                         (builtin_of(body.items[group - 1].text) == BUILTIN_NONE ||
                          starts_with(body.items[group - 1].text, "atom"));
        if (is_indirection || ends_call || word_is_among(token->text, " ] -> ++ -- ") ||
            (is_name && may_change_in_a_call(body, token->text)))
            return true;
    }
    return false;
}

/* As in "const int zero = (atomic_inc(p), 0)". */
static bool is_constant_with_comma(struct arena *arena, struct tokens body, size_t at)
{
    for (; !word_is_among(tokens_text(body, at), " ; { ") && at + 1 < body.count; at++) {
        bool is_grouping = tokens_have(body, at, "(") && body.items[at - 1].kind == TOKEN_MARK &&
                           !tokens_have(body, at - 1, ")");
        size_t end = is_grouping ? closing_bracket(arena, body, at) : at;
        for (; end > at + 1; end = group_before(body, end)) {
            if (tokens_have(body, end - 1, ","))
                return true;
        }
    }
    return false;
}

static const char *fault_at(const struct search *search, struct tokens body, size_t at)
{
    const struct token *token = &body.items[at];
    if (token->kind == TOKEN_PRAGMA && strstr(token->text, "FP_CONTRACT"))
        return "a pragma in a function";
    if (token->kind == TOKEN_LINE_NUMBER)
        return "__LINE__";
    if (word_is_among(token->text, " aligned __aligned__ ") &&
        word_is_among(tokens_text(body, at - 1), " ( , "))
        return "an attribute of a variable";
    if (token_is(token, "typedef") && strstr(search->folded, "(uint * gpushim_state"))
        return "a typedef in a function";
    if (starts_with(token->text, "image") && strstr(token->text, "d_") &&
        strstr(token->text, "_t") && !builtin_is_vocabulary(token->text))
        return "a type that is named like an image";
    if (token_is(token, "const") && is_constant_with_comma(search->arena, body, at))
        return "a constant whose initialiser has an effect";
    if (tokens_have(body, at + 1, "(") && has_barrier(search, token->text) &&
        builtin_of(token->text) == BUILTIN_NONE && has_operand_before(body, at))
        return "the order of operands round a barrier";
    return NULL;
}

static const char *fault_in(const struct search *search, const struct declaration *function)
{
    struct tokens body = function->tokens;
    for (; !tokens_have(body, 0, "{"); body.count--)
        body.items++;
    bool is_helper = has_barrier(search, function->names.items[0]);
    bool has_returned = false;
    for (size_t at = 1; at < body.count; at++) {
        const char *fault = fault_at(search, body, at);
        if (fault)
            return fault;
        if (has_returned && tokens_have(body, at + 1, "(") &&
            has_barrier(search, body.items[at].text))
            return "a barrier that a function may return before";
        has_returned |= is_helper && tokens_have(body, at, "return") &&
                        !has_barrier(search, tokens_text(body, at + 1));
    }
    return NULL;
}

const char *format_1_fault(struct arena *arena, struct tokens code, const char *kernel,
                           const char *folded)
{
    struct search search = {arena, folded};
    struct declarations reached = declarations_reach(arena, declarations_of(arena, code), kernel);
    const char *fault = NULL;
    for (size_t i = 0; i < reached.count && !fault; i++) {
        if (reached.items[i].kind == DECLARES_FUNCTION)
            fault = fault_in(&search, &reached.items[i]);
    }
    return fault;
}
