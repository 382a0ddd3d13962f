/* The drivers that an ICD Loader is told to load. */
#pragma once

#include "shimreport/doctor/doctor.h"

#define ICD_VARIABLE "OCL_ICD_VENDORS"

struct icd {
    const char *file;    /* NULL if the variable names the library itself */
    const char *library; /* a name or a path */
    bool is_untidy;      /* the file has more than that, which a loader takes as part of the name */
    int error;           /* why the file cannot be read, or 0. A closed folder is listed so too */
};

struct icds {
    const char *folder; /* where a new file would count. NULL if the variable names one driver */
    GPtrArray *chosen;  /* struct icd */
    GPtrArray *hidden;  /* those of the usual folder, if a variable replaces it */
};

struct icds icds_read(struct pool *pool);
