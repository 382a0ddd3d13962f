/* Makes fork() safe for the shim's locks, and lets a child start afresh. */
#pragma once

/*
 * Has every later child run `reset`, in the order of these calls. The host's allocator may still be
 * locked then, so it must not use the heap, nor take a lock. Giving one again changes nothing.
 */
void fork_on_child(void (*reset)(void));

/*
 * A signal handler may fork in the middle of the shim's own work, and the child may return to it.
 * Such a child runs only `isolate`, which must keep that work from reaching the parent. Its resets
 * wait for fork_catch_up(), which each call and the exit begin with.
 */
void fork_on_interrupted_child(void (*isolate)(void));
void fork_catch_up(void);
