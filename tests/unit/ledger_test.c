#include "ledger/ledger.h"
#include "ledger/released.h"
#include "ledger/sites.h"
#include "runtime/settings.h"
#include "runtime/trace_writer.h"
#include "unit/failing_heap.h"

#include <criterion/criterion.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#define HANDLE(number) ((const void *)(uintptr_t)(16 * (number)))
/* A call from `line` of a function that was itself called from line `outer`. */
#define AT(outer, line) (&(struct origin){.call = &call, .stack = stack_at(outer, line)})

static const struct trace_call call = {"test", "call"};

static void start(void)
{
    settings.trace = "off";
}

TestSuite(ledger, .init = start);

static trace_ref stack_at(uint64_t outer, uint64_t line)
{
    struct {
        struct trace_record head;
        struct trace_frame frames[2];
    } model = {{TRACE_STACK, sizeof model, 0},
               {{FRAME_GENERATED, 0, line}, {FRAME_GENERATED, 0, outer}}};
    return ((struct trace_record *)trace_intern(&model.head, sizeof model, NULL))->ref;
}

static const struct trace_site *site_at(const struct origin *origin)
{
    const struct trace_site *site = trace_next(TRACE_SITE, NULL);
    while (site && site->stack != origin->stack)
        site = trace_next(TRACE_SITE, site);
    cr_assert_not_null(site);
    return site;
}

#define EXPECT_HELD(origin, reference_count, object_count, byte_count) \
    do {                                                               \
        const struct trace_site *site = site_at(origin);               \
        cr_expect_eq(site->references, reference_count);               \
        cr_expect_eq(site->objects, object_count);                     \
        cr_expect_eq(site->bytes, byte_count);                         \
    } while (0)

static struct object_link add_buffer(struct origin *origin, size_t number, uint64_t bytes)
{
    return ledger_add(origin, (struct new_object){HANDLE(number), KIND_BUFFER, .bytes = bytes});
}

static struct release begin_release(struct origin *origin, size_t number)
{
    return ledger_release(origin, HANDLE(number), FAMILY_COUNTED, NULL);
}

static void release(struct origin *origin, size_t number)
{
    ledger_confirm(begin_release(origin, number));
}

Test(ledger, an_object_is_held_until_its_last_release)
{
    add_buffer(AT(1, 1), 7, 100);
    cr_assert(ledger_retain(AT(1, 2), HANDLE(7)));
    cr_expect_not(ledger_retain(AT(1, 2), HANDLE(8)));
    EXPECT_HELD(AT(1, 1), 1, 1, 100);
    EXPECT_HELD(AT(1, 2), 1, 0, 0);
    release(AT(1, 3), 7);
    cr_expect_eq(ledger_kind_of(HANDLE(7)), KIND_BUFFER);
    cr_expect_not(is_released(HANDLE(7)));
    release(AT(1, 3), 7);
    cr_expect_eq(ledger_kind_of(HANDLE(7)), KIND_COUNT);
    cr_expect(is_released(HANDLE(7)));
    cr_expect_null(begin_release(AT(1, 3), 7).site);
    EXPECT_HELD(AT(1, 1), 0, 0, 0);
    EXPECT_HELD(AT(1, 2), 0, 0, 0);
}

Test(ledger, a_release_answers_the_nearest_reference)
{
    add_buffer(AT(10, 1), 7, 100);
    ledger_retain(AT(20, 2), HANDLE(7));
    ledger_retain(AT(30, 3), HANDLE(7));
    release(AT(20, 4), 7);
    EXPECT_HELD(AT(10, 1), 1, 1, 100);
    EXPECT_HELD(AT(20, 2), 0, 0, 0);
    release(AT(10, 5), 7);
    EXPECT_HELD(AT(10, 1), 0, 0, 0);
    EXPECT_HELD(AT(30, 3), 1, 1, 100);
    cr_expect_eq(site_at(AT(30, 3))->origin, site_at(AT(10, 1))->head.ref);
    cr_expect_eq(trace_header()->peak_bytes, 100);
}

Test(ledger, a_release_that_the_driver_rejects_is_undone)
{
    add_buffer(AT(1, 1), 7, 100);
    ledger_undo(begin_release(AT(1, 2), 7));
    cr_expect_not(is_released(HANDLE(7)));
    EXPECT_HELD(AT(1, 1), 1, 1, 100);
    ledger_retain(AT(2, 3), HANDLE(7));
    ledger_undo(begin_release(AT(2, 4), 7));
    EXPECT_HELD(AT(2, 3), 1, 0, 0);
}

Test(ledger, a_handle_may_be_reused_while_its_release_is_under_way)
{
    add_buffer(AT(1, 1), 7, 100);
    struct release pending = begin_release(AT(1, 2), 7);
    add_buffer(AT(1, 3), 7, 5);
    ledger_confirm(pending);
    cr_expect(ledger_holds(HANDLE(7), FAMILY_COUNTED));
    cr_expect_not(is_released(HANDLE(7)));
    EXPECT_HELD(AT(1, 3), 1, 1, 5);
}

Test(ledger, a_reused_handle_evicts_the_old_object)
{
    add_buffer(AT(1, 1), 7, 100);
    ledger_retain(AT(1, 2), HANDLE(7));
    add_buffer(AT(1, 3), 7, 5);
    EXPECT_HELD(AT(1, 1), 0, 0, 0);
    EXPECT_HELD(AT(1, 2), 0, 0, 0);
    EXPECT_HELD(AT(1, 3), 1, 1, 5);
}

Test(ledger, one_address_may_be_an_allocation_and_many_mappings)
{
    const void *address = HANDLE(7);
    ledger_add(AT(1, 1), (struct new_object){address, KIND_SVM, .bytes = 100});
    ledger_add(AT(1, 2), (struct new_object){address, KIND_MAPPING, .owner = HANDLE(1)});
    for (uint64_t line = 3; line <= 5; line++)
        ledger_add(AT(1, line), (struct new_object){address, KIND_MAPPING, .owner = HANDLE(2)});
    for (uint64_t line = 5; line >= 3; line--) {
        EXPECT_HELD(AT(1, line), 1, 1, 0);
        ledger_confirm(ledger_release(AT(1, 9), address, FAMILY_MAPPING, HANDLE(2)));
        EXPECT_HELD(AT(1, line), 0, 0, 0);
    }
    cr_expect_null(ledger_release(AT(1, 9), address, FAMILY_MAPPING, HANDLE(2)).site);
    EXPECT_HELD(AT(1, 1), 1, 1, 100);
    EXPECT_HELD(AT(1, 2), 1, 1, 0);
}

Test(ledger, an_owner_takes_its_objects_with_it)
{
    for (size_t i = 1; i <= 1000; i++) {
        const void *owner = HANDLE(i % 2 + 1);
        ledger_add(AT(1, i % 2), (struct new_object){HANDLE(i), KIND_DEVICE, 3, owner, 0});
        ledger_add(AT(2, i % 2), (struct new_object){HANDLE(1), KIND_MAPPING, 0, owner, 0});
    }
    ledger_release_owned(HANDLE(1));
    EXPECT_HELD(AT(1, 0), 0, 0, 0);
    EXPECT_HELD(AT(2, 0), 0, 0, 0);
    EXPECT_HELD(AT(1, 1), 500, 500, 1500);
    EXPECT_HELD(AT(2, 1), 500, 500, 0);
}

Test(ledger, released_memory_is_unfreed_until_the_driver_says_otherwise)
{
    add_buffer(AT(1, 1), 7, 100);
    struct new_object event = {HANDLE(8), .kind = KIND_EVENT};
    ledger_note_referrer(HANDLE(7), ledger_add(AT(1, 2), event));
    struct release last = begin_release(AT(1, 3), 7);
    ledger_await_free(last);
    const struct trace_unfreed *unfreed = trace_next(TRACE_UNFREED, NULL);
    cr_assert_not_null(unfreed);
    cr_expect_eq(unfreed->bytes, 100);
    cr_expect_eq(unfreed->site, site_at(AT(1, 1))->head.ref);
    cr_expect_eq(unfreed->holder, site_at(AT(1, 2))->head.ref);
    ledger_freed(last.last);
    cr_expect_eq(unfreed->bytes, 0);
}

Test(ledger, a_referrer_that_is_gone_is_not_blamed)
{
    add_buffer(AT(1, 1), 7, 100);
    ledger_note_referrer(HANDLE(7), add_buffer(AT(1, 2), 8, 0));
    release(AT(1, 3), 8);
    add_buffer(AT(1, 4), 8, 0);
    ledger_await_free(begin_release(AT(1, 3), 7));
    cr_expect_eq(((struct trace_unfreed *)trace_next(TRACE_UNFREED, NULL))->holder, 0);
}

Test(ledger, memory_freed_during_its_release_is_never_unfreed)
{
    add_buffer(AT(1, 1), 7, 100);
    struct release last = begin_release(AT(1, 2), 7);
    ledger_freed(last.last);
    ledger_await_free(last);
    cr_expect_null(trace_next(TRACE_UNFREED, NULL));
}

Test(ledger, totals_stay_right_when_memory_runs_out)
{
    const size_t count = 50000;
    struct origin *origin = AT(1, 1);
    site_of_creation(origin, KIND_BUFFER, 0);
    size_t tracked = 0;
    for (size_t i = 1; i <= count; i++) {
        /* Every kind of allocation gets its turn to fail: a block, a table, and its buckets. */
        heap_fail_after((long)(i % 4));
        bool is_tracked = add_buffer(origin, i, 2).object != NULL;
        heap_recover();
        if (ledger_holds(HANDLE(i), FAMILY_COUNTED) != is_tracked)
            cr_assert_fail("object %zu", i);
        tracked += is_tracked;
    }
    cr_expect(tracked > count / 2 && tracked < count);
    EXPECT_HELD(origin, tracked, tracked, 2 * tracked);
    for (size_t i = 1; i <= count; i++)
        release(origin, i);
    EXPECT_HELD(origin, 0, 0, 0);
}

Test(ledger, a_forked_child_does_not_hold_its_parents_objects)
{
    add_buffer(AT(1, 1), 7, 100);
    ledger_retain(AT(1, 2), HANDLE(7));
    pid_t child = fork();
    if (child == 0) {
        bool was_held = ledger_holds(HANDLE(7), FAMILY_COUNTED);
        add_buffer(AT(1, 3), 7, 5);
        const struct trace_site *site = trace_next(TRACE_SITE, NULL);
        _exit(was_held || site->bytes != 5 || trace_next(TRACE_SITE, site));
    }
    int status;
    cr_assert_eq(waitpid(child, &status, 0), child);
    cr_expect_eq(status, 0);
    EXPECT_HELD(AT(1, 1), 1, 1, 100);
}

enum {
    THREADS = 4,
    EACH = 5000
};

static pthread_barrier_t all_made;

/* Each thread releases what its neighbour made. */
static void *make_and_release(void *context)
{
    size_t thread = (uintptr_t)context;
    for (size_t i = 1; i <= EACH; i++)
        add_buffer(AT(1, 1), thread * EACH + i, 8);
    pthread_barrier_wait(&all_made);
    for (size_t i = 2; i <= EACH; i++)
        release(AT(1, 2), (thread + 1) % THREADS * EACH + i);
    return NULL;
}

Test(ledger, totals_and_the_peak_are_exact_with_threads)
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&all_made, NULL, THREADS);
    for (uintptr_t i = 0; i < THREADS; i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, make_and_release, (void *)i), 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    EXPECT_HELD(AT(1, 1), THREADS, THREADS, 8 * THREADS);
    cr_expect_eq(trace_header()->peak_bytes, 8 * THREADS * EACH);
}
