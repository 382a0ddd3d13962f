/*
 * Each call that enqueues joins a line, and waits for those ahead that it conflicts with. Ordinary
 * calls share a queue. A split launch needs it alone.
 *
 * A blocking call keeps its turn until it returns, since only the driver knows when its command has
 * its place. That call may be waiting for the very thread that wants to split, through a user event
 * or a callback. So every wait has a limit, and it is short where that could be so.
 *
 * Invariants:
 * - A call that goes ahead without its turn marks each split launch that it passes as disturbed.
 * - A turn is a claim, so a call that is abandoned loses it. A split launch checks for that too.
 */
#include "opencl/state/queue_turns.h"

#include "runtime/fork.h"
#include "runtime/locks.h"
#include "runtime/thread_shards.h"

#include <stdlib.h>
#include <time.h>

enum {
    POLL_NS = 200000,
    PATIENCE_S = 600,
    /* These two are for a program whose commands may be waiting for it. */
    PATIENCE_WITH_A_SPLIT_S = 60,
    PATIENCE_WITH_A_COMMAND_S = 2,
};

struct turn {
    struct turn *next;
    cl_command_queue queue;
    uint32_t thread;
    bool is_alone;
    bool is_disturbed;
};

static struct turn *line;
static struct turn *spoiled; /* only their queues count */
static _Atomic bool has_host_dependency;

/* The threads that had them are not in the child. */
static void forget_line(void)
{
    line = NULL;
}

static bool conflict(const struct turn *a, const struct turn *b)
{
    return (a->is_alone || b->is_alone) && (a->queue == b->queue || !a->queue || !b->queue);
}

/* The link that leads to `turn`, or else the one at the end of the line. */
static struct turn **link_to(const struct turn *turn)
{
    struct turn **link = &line;
    while (*link && *link != turn)
        link = &(*link)->next;
    return link;
}

static void leave(void *turn)
{
    SCOPED_LOCK(LOCK_QUEUE_TURNS);
    struct turn **link = link_to(turn);
    if (*link)
        *link = (*link)->next;
    free(turn);
}

static void join(struct cl_call *call, cl_command_queue queue, bool is_alone)
{
    fork_on_child(forget_line);
    claim_undo(&call->turn);
    call->turn = (struct claim){0};
    SCOPED_LOCK(LOCK_QUEUE_TURNS);
    struct turn *turn = malloc(sizeof *turn);
    if (!turn)
        return;
    *turn = (struct turn){.queue = queue, .thread = thread_number(), .is_alone = is_alone};
    *link_to(NULL) = turn;
    call->turn = claim_begin(CLAIM_AWAITED, leave, turn);
}

/* A turn of the same thread is that of a call beneath this one, which cannot go on meanwhile. */
static uint64_t patience_s(const struct turn *turn, const struct turn *ahead)
{
    if (ahead->thread == turn->thread)
        return 0;
    if (!has_host_dependency)
        return PATIENCE_S;
    return ahead->is_alone ? PATIENCE_WITH_A_SPLIT_S : PATIENCE_WITH_A_COMMAND_S;
}

struct obstacle {
    const void *turn; /* only to tell one from the next; NULL if there is none */
    uint64_t patience_ns;
};

static struct obstacle first_obstacle(const struct turn *turn)
{
    SCOPED_LOCK(LOCK_QUEUE_TURNS);
    for (const struct turn *ahead = line; ahead && ahead != turn; ahead = ahead->next) {
        if (conflict(ahead, turn) && (ahead->is_alone || ahead->thread != turn->thread))
            return (struct obstacle){ahead, patience_s(turn, ahead) * 1000000000};
    }
    return (struct obstacle){0};
}

/* False if patience ran out. */
static bool await(const struct turn *turn)
{
    const void *awaited = NULL;
    uint64_t since_ns = 0;
    for (struct obstacle obstacle; (obstacle = first_obstacle(turn)).turn;) {
        if (obstacle.turn != awaited)
            since_ns = clock_ns();
        awaited = obstacle.turn;
        if (clock_ns() - since_ns >= obstacle.patience_ns)
            return false;
        nanosleep(&(struct timespec){.tv_nsec = POLL_NS}, NULL);
    }
    return true;
}

static void disturb(cl_command_queue queue)
{
    SCOPED_LOCK(LOCK_QUEUE_TURNS);
    for (struct turn *each = line; each; each = each->next)
        each->is_disturbed |= conflict(each, &(struct turn){.queue = queue});
}

static struct turn **link_to_spoiled(cl_command_queue queue)
{
    struct turn **link = &spoiled;
    while (*link && (*link)->queue != queue)
        link = &(*link)->next;
    return link;
}

bool queue_turn_share(struct cl_call *call, cl_command_queue queue)
{
    join(call, queue, false);
    if (!call->turn.object || !await(call->turn.object))
        disturb(queue);
    SCOPED_LOCK(LOCK_QUEUE_TURNS);
    return !*link_to_spoiled(queue);
}

bool queue_turn_take_alone(struct cl_call *call, cl_command_queue queue)
{
    join(call, queue, true);
    if (call->turn.object && await(call->turn.object) && queue_turn_was_kept(call))
        return true;
    queue_turn_share(call, queue);
    return false;
}

bool queue_turn_was_kept(const struct cl_call *call)
{
    const struct turn *turn = call->turn.object;
    SCOPED_LOCK(LOCK_QUEUE_TURNS);
    return *link_to(turn) && turn->is_alone && turn->thread == thread_number() &&
           !turn->is_disturbed;
}

void queue_spoil(cl_command_queue queue)
{
    SCOPED_LOCK(LOCK_QUEUE_TURNS);
    struct turn **link = link_to_spoiled(queue);
    if (!*link && (*link = calloc(1, sizeof **link)))
        (*link)->queue = queue;
}

void queue_forget_spoiling(cl_command_queue queue)
{
    SCOPED_LOCK(LOCK_QUEUE_TURNS);
    struct turn **link = link_to_spoiled(queue);
    struct turn *mark = *link;
    if (mark)
        *link = mark->next;
    free(mark);
}

void queue_turns_note_host_dependency(void)
{
    has_host_dependency = true;
}
