/* The analysis of OpenCL C, which runs inside the host. */
#include "base/text.h"
#include "clc/behaviour.h"
#include "clc/dialect.h"
#include "clc/excerpts.h"
#include "clc/preprocess.h"
#include "fuzz/fuzz.h"

struct study {
    struct arena arena;
    const char *source;
};

static const char *take_some_branches(struct arena *arena, const char *probe, void *context)
{
    (void)arena;
    (void)probe;
    (void)context;
    return " gpushim_took_0 gpushim_took_1 gpushim_took_3 ";
}

static void study_source(void *context)
{
    struct study *study = context;
    struct compiler compiler = {take_some_branches, NULL};
    struct arena *arena = &study->arena;
    struct tokens code = preprocess(arena, study->source, "-D A=1", compiler).tokens;
    behaviour_of(arena, program_behaviour_of(arena, arena, code), "light");
    excerpt_for(arena, excerpts_of(arena, arena, code), "light");
}

static void adapt_source(void *context)
{
    struct study *study = context;
    struct adaptation adaptation = {&study->arena, study->source, "-cl-std=CL2.0 -D A=1",
                                    .compiler = {take_some_branches, NULL}};
    struct failed_build failure = {adaptation.options, "", true, "", 12, 12, true};
    adaptation_advance(&adaptation, &failure);
    failure = (struct failed_build){adaptation.options, "error", false, "", 12, 12, true};
    adaptation_advance(&adaptation, &failure);
    adaptation_confirm(&adaptation);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_TEXT(source);
    text_append(&source, data, size);
    struct study study = {.source = text_string(&source)};
    arena_try(&study.arena, study_source, &study);
    arena_free(&study.arena);
    arena_try(&study.arena, adapt_source, &study);
    arena_free(&study.arena);
    return 0;
}
