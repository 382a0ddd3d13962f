/* The OpenCL devices of this machine, and the choice of one. */
#pragma once

#include "common/pool.h"

#include <stdbool.h>

struct local_device {
    unsigned number; /* as shimreport doctor counts */
    const char *name;
    const char *driver;
    uint64_t group_limit;
    uint64_t address_bits;
};

struct machine {
    struct pool *pool;
    double timeout_seconds;
    GPtrArray *devices;  /* only the one that the user named, if any */
    const char *problem; /* why there is no device */
};

/* `wanted` is a device's number or a part of its name, or NULL. */
struct machine machine_survey(struct pool *pool, double timeout_seconds, const char *wanted);
/* The first device with this name, or NULL. */
const struct local_device *machine_device_named(const struct machine *machine, const char *name);
/* The one that allows the largest groups. */
const struct local_device *machine_roomiest_device(const struct machine *machine);
