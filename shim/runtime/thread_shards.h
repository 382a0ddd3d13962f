/* Threads are dealt out to lanes, so that they seldom write to the same cache line. */
#pragma once

#include "base/base.h"

enum {
    LANES = 8
};

uint32_t lane_of_thread(void);
