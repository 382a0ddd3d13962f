/* What shimreport verify can say of a repair, or of the device that it was captured on. */
#pragma once

#include <stdbool.h>

/* Of several verdicts on one repair, the latest in this list counts. */
enum verdict_kind {
    VERDICT_NONE,      /* there is nothing to judge */
    VERDICT_IDLE,      /* the launch changes no memory, so it shows nothing */
    VERDICT_SAME,      /* bit for bit */
    VERDICT_ROUNDING,  /* only for a device */
    VERDICT_PENDING,   /* captured, and verify has not seen it */
    VERDICT_UNCHECKED, /* it could not be run */
    VERDICT_VARIES,    /* the kernel has no single result */
    VERDICT_UNCLEAR,   /* there is a difference, and it may have an innocent cause */
    VERDICT_DIFFERENT,
    VERDICT_COUNT
};

/* Its name in JSON. */
static inline const char *verdict_id(enum verdict_kind verdict)
{
    static const char *const ids[VERDICT_COUNT] = {"none",     "idle",    "same",
                                                   "rounding", "pending", "unchecked",
                                                   "varies",   "unclear", "different"};
    return ids[verdict];
}

static inline bool verdict_is_good(enum verdict_kind verdict)
{
    return verdict == VERDICT_SAME || verdict == VERDICT_ROUNDING;
}

/* What shimreport verify has said of a repair's captures. */
struct verification {
    enum verdict_kind repair;
    enum verdict_kind board;
    const char *trace;  /* one that it was captured with */
    const char *state;  /* a few words; NULL if the launch was not repaired */
    const char *advice; /* NULL once it is verified */
};
