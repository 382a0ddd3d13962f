/* What `watch --until` takes, as people type it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum threshold_kind {
    THRESHOLD_BYTES,
    THRESHOLD_OBJECTS,
    THRESHOLD_PERCENT,
    THRESHOLD_FULL_WITHIN, /* seconds */
};

struct threshold {
    enum threshold_kind kind;
    double amount;
    bool is_kernels; /* it is about the kernel's count, and not the shim's */
};

/* False, without a message, if `text` is not one. */
bool threshold_read(const char *text, struct threshold *threshold);
/* Makes one argument of a threshold that was typed without quotes. To be freed with g_strfreev().
 */
char **thresholds_joined(int count, char **words);
