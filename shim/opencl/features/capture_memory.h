/* The list of memory in a capture. Each object is in it once, after any that it is a view of. */
#pragma once

#include "opencl/features/capture_draft.h"

/* The position of a buffer or image, which is added if it is new. */
uint64_t draft_memory(struct capture_draft *draft, cl_mem handle);
/* The same for the SVM allocation round a pointer. False if there is none. */
bool draft_svm(struct capture_draft *draft, uintptr_t pointer, uint64_t *position);
/* Once all is added, cuts each buffer down to the part that the launch reaches. */
void draft_trim_memory(struct capture_draft *draft);
