/*
 * Each variable goes one of three ways:
 * - One serves all the items: local and constant memory, a sampler, a constant, or a uniform
 *   variable. It is declared ahead of the open region.
 * - It is used in one region alone, and stays there as it was written.
 * - It is privatised: an array ahead of the region has an element for each turn.
 * The first and the last get a new name, which nothing else can hide or be hidden by. Types keep
 * their names, so a type's declaration ends the region, and so keeps its place in the order.
 */
#include "fold/privatise.h"

#include "fold/analyse.h"
#include "fold/declarators.h"
#include "fold/hoist.h"
#include "fold/members.h"
#include "fold/types.h"

static const char *unique_name(const struct program *program, const struct node *variable)
{
    return arena_printf(program->arena, "gpushim_%s_%u", name_of(program, variable),
                        variable->number);
}

static bool serves_all_items(const struct node *variable)
{
    enum address_space space = type_space(variable->type);
    return variable->is_constant || variable->is_uniform || type_is_handle(variable->type) ||
           space == SPACE_LOCAL || space == SPACE_CONSTANT;
}

static void declare_once(struct folding *folding, struct node *variable)
{
    struct program *program = folding->program;
    if (initialiser_of(variable) && type_space(variable->type) != SPACE_CONSTANT &&
        !variable->is_uniform && !is_invariant(initialiser_of(variable)))
        decline(program, variable->name, "it chooses an image or sampler at run time");
    variable->replacement = unique_name(program, variable);
    print_span(&folding->once, variable->parent, specifiers_of(program, variable));
    print_span(&folding->once, variable, (struct span){variable->span.first, variable->name});
    print(&folding->once, "%s", variable->replacement);
    program->is_accounted[variable->name] = true;
    print_span(&folding->once, variable, (struct span){variable->name + 1, variable->span.end});
    print(&folding->once, ";");
    if (type_space(variable->type) == SPACE_LOCAL)
        print(&folding->once, "GPUSHIM_EXPOSE(%s)", variable->replacement);
}

static void declare_in_region(struct folding *folding, struct node *variable)
{
    region_declare(folding, variable);
    print_span(&folding->each, variable->parent, specifiers_of(folding->program, variable));
    region_add(folding, variable);
    print(&folding->each, ";");
}

/* Returns the name of the array, which is that of its struct too. */
static const char *declare_array(struct folding *folding, struct node *variable)
{
    const char *name = unique_name(folding->program, variable);
    bool is_opaque = type_is_floating(variable->type) && !variable->is_exposed;
    print(&folding->once, "%s struct %s {", is_opaque ? "GPUSHIM_OPAQUE" : "", name);
    print_member(&folding->once, variable, "gpushim_value");
    print(&folding->once, "; } %s[GPUSHIM_FOLD];", name);
    variable->replacement =
        arena_printf(folding->program->arena, "%s" PER_ITEM ".gpushim_value", name);
    return name;
}

static bool uses(const struct node *node, const struct node *variable)
{
    FOR_EACH_NODE (part, node->children) {
        if (node->construct != SIZEOF && uses(part, variable))
            return true;
    }
    return node->construct == NAME && node->target == variable;
}

static void privatise(struct folding *folding, struct node *variable)
{
    const char *name = declare_array(folding, variable);
    struct node *initialiser = initialiser_of(variable);
    if (!initialiser)
        return;
    /* The value is made apart and then copied, so it would not see its own first members. */
    if ((type_is_array(variable->type) || type_kind(variable->type) == CXType_Record) &&
        uses(initialiser, variable))
        decline(folding->program, variable->name, "the initialiser of %s uses that variable",
                name_of(folding->program, variable));
    consume(folding->program, (struct span){declarator_end(variable), initialiser->span.first});
    hoist_calls(folding, initialiser);
    /* Braces and strings can initialise an object, but cannot be assigned to one. */
    if (type_is_array(variable->type) ||
        tokens_have(folding->program->tokens, initialiser->span.first, "{")) {
        print(&folding->each, "{ struct %s gpushim_new = {", name);
        region_add(folding, initialiser);
        print(&folding->each, "}; %s" PER_ITEM " = gpushim_new; }", name);
    } else {
        print(&folding->each, "%s =", variable->replacement);
        region_add(folding, initialiser);
        print(&folding->each, ";");
    }
}

/* The variables may part ways, so a type that their specifiers define gets a name first. */
static void declare_tag(struct folding *folding, struct node *tag)
{
    region_end(folding);
    const char *name = arena_printf(folding->program->arena, "gpushim_type_%u", tag->number);
    print(&folding->once, "typedef");
    print_node(&folding->once, tag);
    print(&folding->once, "%s;", name);
    tag->replacement = name;
}

/* As in "T T, other". Each variable gets the specifiers again, which must still mean the same. */
static bool hides_its_type(const struct program *program, const struct node *variable)
{
    struct span specifiers = specifiers_of(program, variable);
    for (size_t at = specifiers.first; at < specifiers.end; at++) {
        if (tokens_have(program->tokens, at, name_of(program, variable)))
            return variable != last_child(variable->parent);
    }
    return false;
}

void privatise_declaration(struct folding *folding, struct node *statement)
{
    if (!last_child(statement) || last_child(statement)->construct != VARIABLE) {
        region_end(folding);
        print_node(&folding->once, statement);
        return;
    }
    FOR_EACH_NODE (declared, statement->children) {
        if (declared->construct == TAG)
            declare_tag(folding, declared);
        else if (serves_all_items(declared))
            declare_once(folding, declared);
        else if (declared->outlives_region || declared->has_barrier ||
                 hides_its_type(folding->program, declared))
            privatise(folding, declared);
        else
            declare_in_region(folding, declared);
    }
    consume_own(folding->program, statement, " , ; ");
}

void privatise_parameters(struct folding *folding, const struct node *kernel)
{
    FOR_EACH_NODE (parameter, kernel->children) {
        if (parameter->construct != PARAMETER || !parameter->is_written || parameter->is_uniform ||
            type_is_handle(parameter->type))
            continue;
        declare_array(folding, parameter);
        print(&folding->each, "%s = %s;", parameter->replacement,
              name_of(folding->program, parameter));
    }
}
