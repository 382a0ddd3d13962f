/*
 * What has been found out about one source on one device, so that a program is analysed once
 * however many kernels and sizes need a repair. It starts out zeroed, and is for one thread at a
 * time.
 *
 * Invariants:
 * - A fact depends only on the source, its options and the device: never on a kernel or a launch.
 * - Facts are small. Tokens are many times the size of their source, and are never kept.
 * - A failure is a fact too, unless its cause may pass.
 */
#pragma once

#include "clc/preprocess.h"

struct analysis {
    struct arena arena;
    struct fact *facts;
    const char *branches; /* the compiler's answer to the probe */
};

/* Works in `scratch`, which it may fail, and leaves a result that lies wholly in `kept`. */
typedef void *fact_finder(struct arena *scratch, struct arena *kept, const void *context);

/* The result of `find`, which is called only the first time. If that failed, this fails `arena`. */
void *analysis_recall(struct arena *arena, struct analysis *analysis, fact_finder *find,
                      const void *context);

/* preprocess(), for a finder. It asks the compiler only once. */
struct preprocessed analysis_preprocess(struct arena *scratch, struct analysis *analysis,
                                        const char *source, const char *options,
                                        struct compiler compiler);
