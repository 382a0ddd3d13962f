/* Puts a program's code into a capture. */
#pragma once

#include "opencl/features/capture_draft.h"
#include "opencl/state/programs.h"

/* `build` is the one for the draft's device. Either may be NULL. */
void draft_program(struct capture_draft *draft, struct program *program, struct build *build);
void draft_recipe(struct capture_draft *draft, const struct recipe *recipe);
/* Equal for two builds of the same code with the same options. */
uint64_t capture_hash_build(struct program *program, const struct build *build);
