/* A program that opens the OpenCL library under a name which this machine does not have. */
#pragma once

#include "base/base.h"

/* It is UNSANITIZED and calls no library, since every dlopen() of the process comes here. */
bool library_name_is_opencl(const char *name);
/* The name itself, unless it is missing and a rule supplies the machine's library in its place. */
const char *library_name_to_open(const char *name, uintptr_t caller);
