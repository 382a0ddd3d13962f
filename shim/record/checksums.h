/* Checksums of the data that kernels and copies leave, in order, for comparing two runs. */
#pragma once

#include "stack/origin.h"

/* Host memory, which may have gaps between its rows. */
struct rows {
    const void *first;
    size_t width;
    size_t count;
    size_t pitch;
};

static inline struct rows one_row(const void *data, size_t size)
{
    return (struct rows){data, size, 1, size};
}

/* False once as many as GPUSHIM_CHECKSUMS allows have been recorded. */
bool checksums_are_wanted(void);
/* For a launch, `kernel` is its name and `argument` the buffer's position; otherwise NULL and 0. */
void checksum_record(struct origin *origin, const char *kernel, uint32_t argument,
                     struct rows data);
