#include "opencl/features/capture_program.h"

#include "base/hash.h"
#include "opencl/compile/recovery.h"
#include "opencl/driver/identity.h"
#include "opencl/features/capture_recipes.h"

static void add_unit(struct capture_draft *draft, struct recipe_unit unit)
{
    struct capture *model = &draft->model;
    for (size_t i = 0; i < unit.headers.count; i++) {
        struct capture_header header = unit.headers.items[i];
        header.unit = model->units.count;
        ARENA_PUSH(&draft->arena, model->headers, header);
    }
    ARENA_PUSH(&draft->arena, model->units, unit.unit);
}

void draft_recipe(struct capture_draft *draft, const struct recipe *recipe)
{
    for (size_t i = 0; recipe && i < recipe->units.count; i++) {
        struct recipe_unit unit = recipe->units.items[i];
        bool has_room = recipe->link_options || draft->model.units.count == 0;
        if (has_room && (!unit.device || unit.device == draft->device))
            add_unit(draft, unit);
    }
    if (recipe && recipe->link_options) {
        draft->model.link = arena_alloc(&draft->arena, sizeof *draft->model.link);
        draft->model.link->options = recipe->link_options;
    }
    if (recipe && recipe->problem)
        draft_obstacle(draft, "its program could not be kept, as %s", recipe->problem);
    else if (draft->model.units.count == 0)
        draft_obstacle(draft, "the code of its program is not known");
}

static void add_source(struct capture_draft *draft, struct build *build)
{
    if (build->headers.tree) {
        build_settle(build);
        add_unit(draft, recipe_unit_of_tree(&draft->arena, build->headers.tree, build->options));
        return;
    }
    add_unit(draft, (struct recipe_unit){.unit = {build->source, .options = build->options}});
    if (build->folder && source_may_include(build->source))
        draft_obstacle(draft, "its headers could not be read, as %s", build->headers.arena.problem);
}

struct recovering {
    struct capture_draft *draft;
    struct program *program;
    const struct build *build;
};

/* With its source, a binary can run on other devices too. */
static void recover_source(void *context)
{
    const struct recovering *work = context;
    struct capture_draft *draft = work->draft;
    struct built_source found;
    if (recovery_find(&draft->arena, work->program, work->build, draft->device, &found)) {
        draft->model.units.items[0].text = found.text;
        draft->model.units.items[0].options = found.options;
        work->program->fingerprint = found.fingerprint;
    }
}

void draft_program(struct capture_draft *draft, struct program *program, struct build *build)
{
    if (build && build->source)
        add_source(draft, build);
    else
        draft_recipe(draft, program ? program->recipe : NULL);
    if (!program || !build || draft->model.units.count == 0)
        return;
    struct capture_unit *unit = &draft->model.units.items[0];
    if (!unit->text && !draft->model.link) {
        unit->binary_options = build->options;
        if (!build->doubt)
            arena_try(&draft->arena, recover_source, &(struct recovering){draft, program, build});
    }
    const char *doubt = build->doubt;
    if (doubt && (draft->model.launch || strcmp(doubt, BUILD_FAILED) != 0))
        draft_obstacle(draft, "%s", doubt);
    const char *variable = driver_variable_that_edits_source();
    if (variable && unit->text)
        draft_obstacle(draft, "%.*s may have changed what its source means",
                       (int)strcspn(variable, "="), variable);
}

uint64_t capture_hash_build(struct program *program, const struct build *build)
{
    uint64_t hash = program && program->recipe ? program->recipe->hash : 0;
    if (program && program->source)
        hash = hash_mix(hash, program_fingerprint(program));
    if (build && build->headers.tree)
        hash = hash_mix(hash, build->headers.tree->stamp);
    return hash_string(hash, build && build->options ? build->options : "");
}
