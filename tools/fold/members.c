#include "fold/members.h"

#include "fold/declarators.h"
#include "fold/types.h"

/* A member cannot have these and still be assigned to, or they mean nothing there. */
#define OBJECT_QUALIFIERS " const __const restrict __restrict __restrict__ private __private "

/* Prints up to the name. The qualifiers from `own` on are left out. */
static void print_prefix(struct printer *printer, const struct node *declaration,
                         const struct node *owner, struct span span, size_t own)
{
    struct program *program = printer->program;
    for (size_t at = span.first, end; at < span.end; at = end) {
        const char *word = token_at(program, at);
        end = at + 1;
        if (strcmp(word, "__attribute__") == 0)
            end = after_group(program, at);
        FOR_EACH_NODE (tag, owner->children)
            end = tag->span.first == at ? MAX(end, tag->span.end) : end;
        if (at >= own && word_is_among(word, OBJECT_QUALIFIERS))
            consume(program, (struct span){at, end});
        else if (declaration->construct != FUNCTION || !word_is_among(word, FUNCTION_SPECIFIERS))
            print_span(printer, owner, (struct span){at, end});
    }
}

static void print_array_parameter(struct printer *printer, const struct node *parameter,
                                  const char *name, struct span rest)
{
    struct program *program = printer->program;
    if (!tokens_have(program->tokens, rest.first, "["))
        decline(program, parameter->name, "a typedef makes an array of one of its parameters");
    size_t after_bound = after_group(program, rest.first);
    print(printer, "(*%s)", name);
    consume(program, (struct span){rest.first, after_bound});
    print_span(printer, parameter, (struct span){after_bound, rest.end});
}

static void print_suffix(struct printer *printer, const struct node *declaration, struct span rest)
{
    struct program *program = printer->program;
    /* The initialiser, which is not here, gave this its size. */
    if (tokens_have(program->tokens, rest.first, "[") &&
        tokens_have(program->tokens, rest.first + 1, "]")) {
        print(printer, "[%lld]", clang_getArraySize(clang_getCanonicalType(declaration->type)));
        consume(program, (struct span){rest.first, rest.first + 2});
        rest.first += 2;
    }
    print_span(printer, declaration, rest);
}

void print_member(struct printer *printer, const struct node *declaration, const char *name)
{
    struct program *program = printer->program;
    bool decays = declaration->construct == PARAMETER && type_is_array(declaration->type);
    if (!decays && type_has_hidden_const(declaration->type))
        decline(program, declaration->name,
                "%s is const through a typedef or a member, and is needed after a barrier",
                name_of(program, declaration));
    if (!decays && type_is_packed(declaration->type))
        print(printer, "GPUSHIM_PACKED");
    size_t own = decays ? SIZE_MAX : own_qualifiers_of(program, declaration);
    struct span specifiers = specifiers_of(program, declaration);
    bool is_function = declaration->construct == FUNCTION;
    print_prefix(printer, declaration, is_function ? declaration : declaration->parent, specifiers,
                 own);
    print_prefix(
        printer, declaration, declaration,
        (struct span){is_function ? specifiers.end : declaration->span.first, declaration->name},
        own);

    /* A prototype's parameter may have no name. */
    bool is_named = program->tokens.items[declaration->name].kind == TOKEN_WORD &&
                    !tokens_have(program->tokens, declaration->name, "__attribute__");
    struct span rest = {declaration->name + is_named, declarator_end(declaration)};
    consume(program, (struct span){declaration->name, rest.first});
    if (decays) {
        print_array_parameter(printer, declaration, name, rest);
        return;
    }
    print(printer, "%s", name);
    if (!is_function)
        print_suffix(printer, declaration, rest);
}
