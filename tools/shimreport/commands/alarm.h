/* Judges each reading of `watch` against its thresholds. */
#pragma once

#include "shimreport/commands/commands.h"
#include "shimreport/commands/thresholds.h"

struct alarm {
    GArray *thresholds;
    uint64_t capacity;      /* of a device, as the user gave it; or 0 */
    double warm_up_seconds; /* in which a process's growth is not forecast */
    GHashTable *forecasts;  /* by the number of their gauge */
};

struct alarm alarm_new(void);
void alarm_clear(struct alarm *alarm);
/* Forgets the readings, as their processes are gone. */
void alarm_restart(struct alarm *alarm);
/*
 * `now` has only running processes. STATUS_FINDING means that a threshold is reached, and
 * STATUS_TROUBLE that one cannot be judged. `why` then says which, in a string of the report's.
 */
enum exit_status alarm_judge(struct alarm *alarm, const struct report *now, bool is_last_reading,
                             const char **why);
