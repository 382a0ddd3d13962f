/* Exit handlers that are told the status. glibc has them; for musl the shim finds it out itself. */
#pragma once

enum {
    STATUS_UNKNOWN = -1
};

/* The status is from 0 to 255, or STATUS_UNKNOWN. */
typedef void exit_handler(int status);

void exiting_add_handler(exit_handler *handler);
/* For a destructor: runs the handler after those of the other libraries, or else at once. */
void exiting_run_last(exit_handler *handler);
/* For whatever sees that the process is about to call exit(). */
void exiting_note_status(int status);
