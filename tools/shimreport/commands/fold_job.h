/* What the parts of shimreport fold share. */
#pragma once

#include "shimreport/model.h"

enum {
    FOLD_SECONDS_EACH = 120
};

struct fold_job {
    const char *tool;
    const char *folder;
    GHashTable *done; /* the names of the files that have been tried, and the lines printed */
    unsigned found;   /* kernels that need folding */
    unsigned written;
    bool has_failed;
};

/* Folds one kernel that was refused on a board, for that very program. */
void fold_refused_kernel(struct fold_job *job, const struct unfolded *kernel);
/*
 * Folds each cooperating kernel of a preprocessed program, for any program that has the same
 * kernel. `standard` may be NULL, and so may `file`, which is where the user's source is.
 */
void fold_program(struct fold_job *job, const char *code, const char *standard, const char *file);
/* The same for a file of OpenCL C, with the options that it is built with. */
void fold_file(struct fold_job *job, const char *path, const char *options);
