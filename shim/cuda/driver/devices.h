/* Which device and context a call is about. */
#pragma once

#include "cuda/driver/call.h"
#include "rules/match.h"

struct place {
    int device;
    const void *owner; /* what takes the call's objects with it when it goes */
};

struct place cuda_place(const struct cuda_call *call);
/* Stands for a device's primary context, which runtimes use. */
const void *cuda_primary_owner(const struct cuda_call *call, int device);
void cuda_identify(const struct cuda_call *call, int device, struct device_identity *identity);
/* Adds the device to the trace, if it is not there yet. */
void cuda_record_device(const struct cuda_call *call, int device);
