/* When a device will be full, judged from readings of how much it holds. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    FORECAST_READINGS = 512
};

/* Starts out zeroed. Old readings are merged, so it can run for any length of time. */
struct forecast {
    struct reading {
        double seconds;
        double low;
        double high;
    } readings[FORECAST_READINGS];
    size_t count;
    double warm_up_high;
};

/* A reading during the warm-up tells only how much the program may hold without leaking. */
void forecast_add(struct forecast *forecast, double seconds, double bytes, bool is_warm_up);
/* INFINITY unless the readings keep rising, and have done so for long enough to tell. */
double forecast_seconds_left(const struct forecast *forecast, double capacity);
/* Whether the readings cover too little time to show any but the fastest leak. */
bool forecast_is_young(const struct forecast *forecast);
