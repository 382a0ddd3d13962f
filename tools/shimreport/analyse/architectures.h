/* Whether CUDA code runs on a device, and how to build code that does. Capabilities are 75 for 7.5.
 */
#pragma once

#include "common/pool.h"
#include "formats/fatbin.h"

struct coverage {
    size_t parts;    /* source files, more or less */
    size_t runnable; /* those with code for the device */
    size_t by_ptx;   /* those of them that the driver must compile first */
};

struct coverage codes_coverage(const GArray *codes, unsigned capability);
/* One of each architecture, in order. A size is the sum, and `is_debug` means any. */
GArray *codes_distinct(struct pool *pool, const GArray *codes);
/* "sm_75, sm_80 and compute_80" */
const char *codes_listed(struct pool *pool, const GArray *codes);
/* The flag and the toolkit that would give code for the device. */
const char *advice_to_build_for(struct pool *pool, unsigned capability);
