/* The shared libraries on the disk, whether or not the dynamic linker would find them. */
#pragma once

#include "shimreport/doctor/doctor.h"

/* The folders of LD_LIBRARY_PATH that exist, made absolute. */
GPtrArray *library_path_folders(struct checkup *checkup);
/* The paths of all that is named like a library, in every folder where vendors put them. */
GPtrArray *library_files(struct checkup *checkup);
/* Adds those that are near a library, where its vendor may have put what it needs. */
void library_files_add_near(struct checkup *checkup, const char *library);

/* The library's architecture if it is not the probes' own, or else NULL. */
const char *library_foreign_architecture(struct checkup *checkup, const char *path);
/* Whether it needs another C library than the probes do. */
bool library_needs_other_libc(struct checkup *checkup, const char *path);
/* Whether it is for the probes' architecture and C library. */
bool library_suits(struct checkup *checkup, const char *path);
/* Whether the folder, put in LD_LIBRARY_PATH, would give programs another copy of such a library.
 */
bool folder_hides_system_library(struct checkup *checkup, const char *folder);
/* A library or a closed file called `name`, or `name` and more version numbers. It is for another
 * system only if there is no other. NULL if there is none. */
const char *library_called(struct checkup *checkup, const char *name);
/* One for this system that exports the symbol, or NULL. */
const char *library_exporting(struct checkup *checkup, const char *symbol);

/* Whether this user is not allowed to read it. */
bool is_closed(const char *path);
bool is_same_file(const char *one, const char *other);
/* Adds a file to a set. False if it was there already, under any name, or does not exist. */
bool is_new_file(struct pool *pool, GHashTable *seen, const char *path);
/* Whether it exports the function by which an ICD Loader lists platforms. Not all drivers need to.
 */
bool has_icd_entry(const char *path);
bool is_icd_loader(const char *path);
bool is_shim(const char *path);
/* Whether it offers OpenCL, and is neither an ICD Loader nor the shim. */
bool is_opencl_driver(const char *path);
