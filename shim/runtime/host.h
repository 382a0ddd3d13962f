/*
 * The rules for code that runs inside someone else's process.
 *
 * A thread is in one of three places: the program, the shim, or the driver on the program's behalf.
 * The host knows nothing of the shim, and may do any of these to a thread in any place:
 *
 *   - cancel it;
 *   - run a signal handler on it, which may make GPU calls, fork(), exit() or siglongjmp() away;
 *   - fork() from another thread, so that the child has the memory but not the thread.
 *
 * From the driver or a callback it may also throw an exception or switch stacks. So a call may be
 * entered again before it has returned, and may never return at all.
 *
 * Blocking signals round every call would cost more than the call, and would hold up Ctrl-C while a
 * repair compiles. So only short, rare steps are uninterrupted, and the rest can be cut anywhere.
 * Nothing runs when a call is abandoned. The thread's next call finds that out from the stack
 * (intercept/nesting.c) and tidies up, and so does the end of the thread.
 *
 * 1. Cancellation is off from call_enter() to call_leave(), except in AS_THE_PROGRAM. So the shim
 *    adds no cancellation point, and hides none of the driver's. Code that runs outside any call,
 *    such as an exit handler, is SCOPED_NO_CANCEL or SCOPED_UNINTERRUPTED if it does I/O.
 * 2. Shared data has a lock in locks.h. SCOPED_LOCK is uninterrupted. SCOPED_QUICK_LOCK is not, and
 *    is only for code that leaves its data valid between any two stores. Neither is held across a
 *    call to a driver or a long wait.
 * 3. The heap is entered uninterrupted (heap.c), so a handler may allocate or fork. That costs two
 *    system calls, as SCOPED_LOCK does, so the path of an ordinary call has neither. A thing is
 *    unlinked before it is freed, and a cut between the two then only leaks it.
 * 4. Whatever is held across a call to a driver, and must be given back, is a claim (claims.h).
 * 5. Nothing that outlives a call is used as a pointer into its stack frame.
 * 6. Set-up is done with RUN_ONCE. What a child process must reset is given to fork_on_child().
 * 7. The shim installs no signal handler, starts no thread, and never ends the process.
 *
 * scripts/check-layers refuses the C library's functions that would get round these rules, and the
 * linker sends the heap's functions through heap.c. docs/host-safety.md says what users can rely
 * on.
 */
#pragma once

#include "base/base.h"

#include <pthread.h>

/* Returns a value for uninterrupted_end(). They nest, and leave errno alone. */
int uninterrupted_begin(void);
void uninterrupted_end(const int *begun);
/* Ends every such block of this thread, after the handler of a fault has jumped out of one. */
void uninterrupted_abandon(void);

/* Until the enclosing block ends, the thread is not cancelled, and signals other than faults wait.
 */
#define SCOPED_UNINTERRUPTED         \
    ON_SCOPE_EXIT(uninterrupted_end) \
    __attribute__((unused)) const int uninterrupted = uninterrupted_begin()

int cancel_disable(void);
void cancel_restore(const int *state);

/* The same without the signals, for work outside a call that may have to wait, as on stderr. */
#define SCOPED_NO_CANCEL \
    ON_SCOPE_EXIT(cancel_restore) __attribute__((unused)) const int cancel_state = cancel_disable()

/* Stores a value after everything that was written before it, as a signal handler would see it. */
#define PUBLISH(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELEASE)

struct once {
    _Atomic bool is_done;
    pthread_once_t control;
};

#define ONCE_INIT                    \
    {                                \
        .control = PTHREAD_ONCE_INIT \
    }

RARE void once_begin(struct once *once, void (*function)(void));

/* Runs `function` uninterrupted, the first time that any thread comes here. The others wait. */
static inline void once_run(struct once *once, void (*function)(void))
{
    if (!once->is_done)
        once_begin(once, function);
}

#define RUN_ONCE(function)                   \
    do {                                     \
        static struct once once = ONCE_INIT; \
        once_run(&once, function);           \
    } while (0)
