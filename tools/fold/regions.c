#include "fold/regions.h"

#include "fold/divergence.h"
#include "formats/fold.h"

struct folding folding_of(struct program *program)
{
    return (struct folding){program, .ahead.program = program, .once.program = program,
                            .each = {program, .region = 1}};
}

bool folding_is_stale(const struct folding *folding)
{
    return folding->once.has_strayed || folding->each.has_strayed;
}

static unsigned volatile_steps_left_in(const struct node *node)
{
    if (node->replacement || !node->has_barrier)
        return node->replacement ? 0 : node->volatile_steps;
    return MIN(node->volatile_steps, 1);
}

void region_add(struct folding *folding, const struct node *node)
{
    /* Two steps with no barrier between them may rely on items that run in lockstep. */
    folding->volatile_steps += volatile_steps_left_in(node);
    if (folding->volatile_steps > 1)
        decline(folding->program, node->span.first,
                "it passes values through volatile memory without a barrier");
    print_node(&folding->each, node);
}

void region_begin_statement(struct folding *folding, const struct node *statement)
{
    if (folding->each.text.length == 0)
        folding->all_items_run = statement->is_convergent;
}

void region_add_update(struct folding *folding, const struct node *update)
{
    if (child(update, 0)->target->last_read_in == folding->each.region) {
        /* No barrier is made here, so steps in volatile memory still count together. */
        unsigned volatile_steps = folding->volatile_steps;
        region_end(folding);
        folding->volatile_steps = volatile_steps;
    }
    print_node(&folding->once, update);
    print(&folding->once, ";");
}

void region_declare(struct folding *folding, struct node *variable)
{
    variable->region = folding->each.region;
    if (variable->is_exposed)
        ARENA_PUSH(folding->program->arena, folding->exposed, variable);
}

void region_end(struct folding *folding)
{
    struct printer *each = &folding->each;
    FOR_EACH_NODE (variable, folding->exposed)
        variable->outlives_region = each->has_strayed = true;
    if (each->text.length > 0)
        print(&folding->once,
              "for (gpushim_turn = 0; gpushim_turn < GPUSHIM_TURNS; gpushim_turn++) { "
              "if %s continue; %s }",
              folding->all_items_run ? "(GPUSHIM_IS_SPARE)" : IS_SET_ASIDE,
              arena_string(&each->text));
    *each = (struct printer){folding->program, .region = each->region + 1,
                             .has_strayed = each->has_strayed};
    folding->exposed = (struct nodes){0};
    folding->volatile_steps = 0;
    folding->all_items_run = false;
}

void region_end_with_scope(struct folding *folding)
{
    folding->exposed = (struct nodes){0};
    region_end(folding);
}

void region_end_before_barrier(struct folding *folding, const struct node *node)
{
    region_end(folding);
    if (divergence_needs_test(folding->program, node))
        print(&folding->once, "if (" FOLD_TEST_OF_ITEMS ")");
}

void region_move_items(struct folding *folding, unsigned from, unsigned to)
{
    region_end(folding);
    print(&folding->once, "gpushim_move(gpushim_state, %u, %u);", from, to);
}
