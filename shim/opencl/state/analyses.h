/* What has been found out about a build's source, for each device that has needed a repair. */
#pragma once

#include "formats/opencl_types.h"
#include "plan/analysis.h"

struct device_analysis {
    struct device_analysis *next;
    cl_device_id device; /* whose compiler has chosen the #if branches */
    struct analysis analysis;
};

/* Finds the device's, or adds an empty one. NULL when out of memory. */
struct device_analysis *analyses_for(struct device_analysis **list, cl_device_id device);
void analyses_free(struct device_analysis *list);
