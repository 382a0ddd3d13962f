#include "plan/analysis.h"

struct fact {
    struct fact *next;
    fact_finder *find;
    void *value;
    char problem[sizeof((struct arena *)NULL)->problem]; /* empty if it was found */
};

struct finding {
    struct arena scratch;
    struct analysis *analysis;
    const void *context;
    struct fact fact;
};

static void run_finder(void *data)
{
    struct finding *work = data;
    work->fact.value = work->fact.find(&work->scratch, &work->analysis->arena, work->context);
}

static const struct fact *find_afresh(struct arena *arena, struct analysis *analysis,
                                      fact_finder *find, const void *context)
{
    struct arena *kept = &analysis->arena;
    struct finding work = {.analysis = analysis, .context = context, .fact.find = find};
    /* What is kept has been in a scratch arena, whose limit is enough. */
    kept->allowance = SIZE_MAX / 4;
    kept->fails_as = &work.scratch;
    bool is_found = arena_try(&work.scratch, run_finder, &work);
    kept->fails_as = arena;
    arena_free(&work.scratch);
    if (!is_found && work.scratch.may_recover)
        arena_fail_as(arena, &work.scratch);
    if (!is_found)
        memcpy(work.fact.problem, work.scratch.problem, sizeof work.fact.problem);
    work.fact.next = analysis->facts;
    return analysis->facts =
               memcpy(arena_alloc(kept, sizeof work.fact), &work.fact, sizeof work.fact);
}

void *analysis_recall(struct arena *arena, struct analysis *analysis, fact_finder *find,
                      const void *context)
{
    const struct fact *fact = analysis->facts;
    while (fact && fact->find != find)
        fact = fact->next;
    if (!fact)
        fact = find_afresh(arena, analysis, find, context);
    if (*fact->problem)
        arena_fail(arena, "%s", fact->problem);
    return fact->value;
}

struct asking {
    struct analysis *analysis;
    struct compiler compiler;
};

static const char *ask_once(struct arena *scratch, const char *probe, void *data)
{
    const struct asking *asking = data;
    struct analysis *analysis = asking->analysis;
    if (analysis->branches)
        return analysis->branches;
    const char *answer = asking->compiler.kernels_of(scratch, probe, asking->compiler.context);
    if (answer)
        analysis->branches = arena_copy(&analysis->arena, answer, strlen(answer));
    else
        scratch->may_recover = true;
    return answer;
}

struct preprocessed analysis_preprocess(struct arena *scratch, struct analysis *analysis,
                                        const char *source, const char *options,
                                        struct compiler compiler)
{
    source_check_size(scratch, source);
    return preprocess(scratch, source, options,
                      (struct compiler){ask_once, &(struct asking){analysis, compiler}});
}
