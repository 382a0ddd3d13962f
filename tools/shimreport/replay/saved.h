/* A capture's file, and what every user of a capture asks about it. */
#pragma once

#include "common/pool.h"
#include "formats/capture.h"

/* The pool keeps the capture. Returns NULL, or else why the file cannot be read. */
const char *saved_open(struct pool *pool, const char *path, const struct capture **capture);
/* An arena that is freed with the pool. */
struct arena *arena_in(struct pool *pool);

/* The kernel's name, or the call of a failed build. */
const char *saved_subject(const struct capture *capture);
/* Such as "blur: groups of 256, repaired by fold at 64". */
const char *saved_title(struct pool *pool, const struct capture *capture);
/* How it failed when it was captured, as in "the driver rejected it with -54"; or NULL. */
const char *saved_failure(struct pool *pool, const struct capture *capture);
bool saved_has_output(const struct capture *capture);
/* Its name, or "CL error -9999". */
const char *status_name(struct pool *pool, int64_t status);

/* An address that SVM memory holds. */
struct svm_pointer {
    size_t memory; /* with `offset`, where it is stored */
    size_t offset;
    size_t target; /* with `target_offset`, where it points */
    size_t target_offset;
};

/* The words of the SVM memory that point into SVM memory, before the launch. */
GArray *saved_svm_pointers(struct pool *pool, const struct capture *capture);

static inline const char *text_or_empty(const char *text)
{
    return text ? text : "";
}
