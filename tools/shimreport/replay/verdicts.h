/* The verdicts that shimreport verify leaves beside the captures, for the report to show. */
#pragma once

#include "shimreport/model.h"
#include "shimreport/replay/check.h"

/* The paths of a process's captures, in order. */
GPtrArray *captures_of(struct pool *pool, const struct process *process);

/* Adds to the file beside the capture at `path`. Returns NULL, or why it could not. */
const char *verdict_save(struct pool *pool, const char *path, const struct capture *capture,
                         const struct check *check);
/* Fills in the verification of each of the report's repairs. */
void verdicts_load(struct report *report);
/* Whether the capture is of this repair. */
bool capture_is_of(const struct capture *capture, const struct repair *repair);
/* The verdict on the board that is saved beside the capture at `path`. */
enum verdict_kind verdict_on_board(const char *path);
