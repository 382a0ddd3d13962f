/* Why a library that is on the disk cannot be loaded, and the cure. */
#pragma once

#include "shimreport/doctor/doctor.h"

/* The library that the dynamic linker's `error` says it did not find, or NULL. */
const char *missing_library_in(struct checkup *checkup, const char *error);
/* The same, unless that is `library` itself. */
const char *dependency_in(struct checkup *checkup, const char *error, const char *library);
/* The symbol that it says no library has, or NULL. */
const char *missing_symbol_in(struct checkup *checkup, const char *error);

/* Adds a problem. `error` is what the dynamic linker said of `library`. */
void explain_unloadable(struct checkup *checkup, const char *library, const char *error);
/* The same for a library that programs open by `name`, unless the machine simply has none. */
void explain_if_installed(struct checkup *checkup, const char *name, const char *error);
