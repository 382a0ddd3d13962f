/* What the dynamic linker would do if the shim were not loaded. */
#pragma once

#include "base/base.h"

typedef void *dlsym_function(void *handle, const char *name);
typedef void *dlopen_function(const char *name, int mode);

/* Whether the shim comes before the C library. It does not if only an ICD Loader has opened it. */
bool linker_shim_is_preloaded(void);

/* The C library's functions, or those of another preloaded library which hooks them too. */
void *linker_next_function(const char *name);
dlsym_function *linker_next_dlsym(void);
dlopen_function *linker_next_dlopen(void);
int linker_next_dlclose(void *handle);

/* What dlsym(RTLD_DEFAULT) would give code at `caller`. It sets or clears dlerror() likewise. */
void *linker_look_up(const char *name, uintptr_t caller);

/*
 * The function that code at `caller` would have been linked with, or NULL. It leaves dlerror()
 * alone unless several libraries define the name.
 */
void *linker_definition(const char *name, uintptr_t caller);
/* The first definition that is not `ignored`, or NULL. */
void *linker_other_definition(const char *name, const void *ignored);
