/* Errors that say only that something is in short supply for now. */
#pragma once

#include "base/base.h"

/* The name and meaning of such an error, or NULL if trying again would not help. */
static inline const char *shortage_name(int error)
{
    switch (error) {
    case EMFILE:
        return "EMFILE, Too many open files";
    case ENFILE:
        return "ENFILE, Too many open files in the system";
    case ENOMEM:
        return "ENOMEM, Cannot allocate memory";
    case EAGAIN:
        return "EAGAIN, Resource temporarily unavailable";
    case ENOSPC:
        return "ENOSPC, No space left on device";
    default:
        return NULL;
    }
}

#define SHORTAGE_ADVICE "The next such launch tries again"
