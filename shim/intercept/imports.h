/* The functions that loaded modules import, and how to send their calls elsewhere. */
#pragma once

#include "base/base.h"

struct import {
    char name[96];
    uintptr_t importer; /* where its module starts */
    void **slot;        /* where the dynamic linker puts the function's address */
    /* It is only ever called through the slot. Otherwise its address may have been copied. */
    bool is_call;
};

/* How far a search has come. Starts out zeroed. */
struct import_search {
    unsigned long long loads;
    unsigned long long unloads;
    size_t modules;
    bool skips_plugins; /* only what was loaded with the program, so dlerror() is left alone */
};

/*
 * Visits the imports whose names start with `prefix` and pass `is_wanted`, in the modules that have
 * been loaded since this search was last used. That costs next to nothing if there are none. While
 * `visit` runs, the importer is wholly linked and cannot be unloaded. False if memory ran out.
 */
bool imports_visit(struct import_search *search, const char *prefix,
                   bool (*is_wanted)(const char *name),
                   void (*visit)(const struct import *import, void *context), void *context);

/* The function that the import leads to, or would lead to when first called. May be NULL. */
void *import_target(const struct import *import);
/* Whether it may go round the shim's export of that name. `function` is the real one. */
bool import_may_lead_straight_to(const struct import *import, const void *function);
/* Some plugin is being opened with RTLD_DEEPBIND. It is safe anywhere. */
void imports_note_deep_binding(void);
/* False if the slot cannot be written, or if the module has put something else in it. */
bool import_redirect(const struct import *import, void *target);

/*
 * Loading is not intercepted, but it shows in what follows: a lookup, or a first call from a
 * module. The first notes such a sign, and is safe anywhere. The second takes it.
 */
void imports_expect_new(void);
bool imports_may_be_new(void);
