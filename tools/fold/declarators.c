#include "fold/declarators.h"

#include "clc/builtins.h"
#include "clc/declarations.h"

size_t after_group(const struct program *program, size_t at)
{
    at += tokens_have(program->tokens, at, "__attribute__");
    if (word_is_among(token_at(program, at), " ( [ { "))
        at = closing_bracket(program->arena, program->tokens, at);
    return at + 1;
}

size_t after_attributes(const struct program *program, size_t at)
{
    while (tokens_have(program->tokens, at, "__attribute__"))
        at = after_group(program, at);
    return at;
}

/* Qualifiers and attributes ahead of the first star belong to the specifiers, if there are any. */
static size_t start_of_declarator(const struct program *program, size_t name)
{
    size_t start = name;
    for (size_t at = name; at > 0;) {
        size_t before = group_before(program->tokens, at);
        const char *text = token_at(program, before);
        if (before + 1 == at && word_is_among(text, " * ( "))
            start = before;
        else if (strcmp(text, ",") == 0)
            return at;
        else if (builtin_of(text) != BUILTIN_QUALIFIER && builtin_of(text) != BUILTIN_LOCAL &&
                 strcmp(text, "__attribute__") != 0)
            break;
        at = before;
    }
    return start;
}

struct span declarator_round(const struct program *program, size_t name)
{
    size_t start = start_of_declarator(program, name);
    size_t end = start;
    while (end < program->tokens.count && !word_is_among(token_at(program, end), " , ; ) } "))
        end = after_group(program, end);
    return (struct span){start, end};
}

struct span specifiers_of(const struct program *program, const struct node *declaration)
{
    if (declaration->construct == FUNCTION)
        return (struct span){declaration->span.first,
                             start_of_declarator(program, declaration->name)};
    if (declaration->construct == PARAMETER) {
        size_t first = declaration->span.first;
        while (first > 0 && !word_is_among(token_at(program, first - 1), " ( , "))
            first = group_before(program->tokens, first);
        return (struct span){first, declaration->span.first};
    }
    const struct node *statement = declaration->parent;
    size_t first = 0;
    while (child(statement, first)->construct == TAG)
        first++;
    return (struct span){statement->span.first, child(statement, first)->span.first};
}

size_t own_qualifiers_of(const struct program *program, const struct node *declaration)
{
    size_t start = specifiers_of(program, declaration).first;
    for (size_t at = start_of_declarator(program, declaration->name); at < declaration->name;) {
        if (tokens_have(program->tokens, at, "*"))
            start = at + 1;
        at = MAX(at + 1, after_attributes(program, at));
    }
    return start;
}

size_t declarator_end(const struct node *declaration)
{
    const struct node *initialiser = initialiser_of(declaration);
    return initialiser ? initialiser->span.first - 1 : declaration->span.end;
}

size_t signature_end(const struct node *function)
{
    return body_of(function) ? body_of(function)->span.first : function->span.end - 1;
}
