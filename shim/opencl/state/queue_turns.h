/*
 * Keeps other commands from coming between the parts of a split launch, and from using the output
 * of one that was left half done. Only a process with a rule that splits takes turns.
 */
#pragma once

#include "opencl/driver/call.h"

/*
 * Gives a call that enqueues its turn, which claim_undo(&call->turn) ends. A NULL queue stands for
 * any. Returns false if the queue is spoiled, and the command must not reach the driver.
 */
bool queue_turn_share(struct cl_call *call, cl_command_queue queue);
/* Makes the call the only one on its queue. If it cannot, it returns false, and the call shares. */
bool queue_turn_take_alone(struct cl_call *call, cl_command_queue queue);
/* Whether no other command can have come since then. */
bool queue_turn_was_kept(const struct cl_call *call);

/* Turns away every later command, until the program releases the queue. */
void queue_spoil(cl_command_queue queue);
void queue_forget_spoiling(cl_command_queue queue);

/* The program has made a user event or set a callback, so a command may be waiting for it. */
void queue_turns_note_host_dependency(void);
