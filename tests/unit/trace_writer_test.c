#include "base/files.h"
#include "runtime/settings.h"
#include "runtime/trace_file.h"
#include "runtime/trace_writer.h"
#include "unit/failing_heap.h"

#include <criterion/criterion.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MANY = 10000 /* enough counters for five chunks */
};

static struct text folder;

static void start(void)
{
    const char *temporary = getenv("TMPDIR");
    text_printf(&folder, "%s/gpushim-test-XXXXXX", temporary ? temporary : "/tmp");
    cr_assert_not_null(mkdtemp(folder.data));
    cr_assert_eq(chdir(folder.data), 0);
    settings.trace = "%p";
}

static void finish(void)
{
    glob_t found;
    if (file_find(folder.data, "*", &found)) {
        for (size_t i = 0; i < found.gl_pathc; i++)
            unlink(found.gl_pathv[i]);
        globfree(&found);
    }
    rmdir(folder.data);
    text_free(&folder);
}

TestSuite(trace_writer, .init = start, .fini = finish);

static struct trace_counter *counter(uint32_t number, bool *added)
{
    struct trace_counter model = {TRACE_HEAD(TRACE_COUNTER, trace_counter), .kind = number};
    return trace_intern(&model.head, offsetof(struct trace_counter, count), added);
}

static void count_each_once(void)
{
    for (uint32_t number = 0; number < MANY; number++)
        ADD(counter(number, NULL)->count, 1);
}

struct contents {
    uint32_t flags;
    size_t counters;
    uint64_t total;
};

/* Reads a process's file as a tool would, and checks that its records form one chain. */
static struct contents read_trace(pid_t process)
{
    SCOPED_TEXT(path);
    SCOPED_TEXT(file);
    text_printf(&path, "%d", (int)process);
    cr_assert(file_read(path.data, &file, NULL));
    const struct trace_header *header = (const void *)file.data;
    cr_assert_arr_eq(header->magic, TRACE_MAGIC, sizeof header->magic);
    cr_assert_eq(header->pid, (uint32_t)process);
    cr_assert_leq(header->end, file.length);
    struct contents contents = {.flags = header->flags};
    for (size_t at = header->first; at != header->end;) {
        const struct trace_record *record = (const void *)(file.data + at);
        if (record->ref != at || record->size == 0 || record->size % 8 != 0 ||
            at + record->size > header->end ||
            at % TRACE_CHUNK_SIZE + record->size > TRACE_CHUNK_SIZE)
            cr_assert_fail("the chain breaks at %zu", at);
        if (record->type == TRACE_COUNTER) {
            contents.counters++;
            contents.total += ((const struct trace_counter *)record)->count;
        }
        at += record->size;
    }
    return contents;
}

Test(trace_writer, one_record_for_each_identity)
{
    bool added;
    struct trace_counter *first = counter(1, &added);
    cr_expect(added);
    first->count = 99;
    cr_expect_eq(counter(1, &added), first);
    cr_expect_not(added);
    cr_expect_neq(counter(2, NULL), first);
    cr_expect_eq(trace_at(first->head.ref), first);

    struct trace_unfreed same_bytes = {TRACE_HEAD(TRACE_UNFREED, trace_unfreed), .site = 1};
    cr_expect_null(trace_find(&same_bytes.head, offsetof(struct trace_unfreed, count)));
}

Test(trace_writer, texts_are_shared_and_cut_to_the_limit)
{
    static char long_text[2 * TRACE_MAX_TEXT];
    memset(long_text, 'x', sizeof long_text - 1);
    cr_expect_eq(trace_text(NULL), 0);
    cr_expect_eq(trace_text("abc"), trace_bytes("abcd", 3));
    cr_expect_str_eq(trace_text_at(trace_text("12345678")), "12345678");
    cr_expect_eq(strlen(trace_text_at(trace_text(long_text))), TRACE_MAX_TEXT);
    cr_expect(trace_is_first("once"));
    cr_expect_not(trace_is_first("once"));
}

Test(trace_writer, records_stay_in_place_as_the_file_grows)
{
    struct trace_counter *first = counter(0, NULL);
    count_each_once();
    count_each_once();
    cr_expect_eq(counter(0, NULL), first);
    struct contents contents = read_trace(getpid());
    cr_expect_eq(contents.flags, 0);
    cr_expect_eq(contents.counters, MANY);
    cr_expect_eq(contents.total, 2 * MANY);
}

static void *count_in_a_thread(void *unused)
{
    count_each_once();
    return unused;
}

Test(trace_writer, racing_threads_share_each_record)
{
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, count_in_a_thread, NULL), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    struct contents contents = read_trace(getpid());
    cr_expect_eq(contents.counters, MANY);
    cr_expect_eq(contents.total, COUNT_OF(threads) * MANY);
}

Test(trace_writer, a_killed_child_leaves_a_whole_trace_of_its_own)
{
    struct trace_counter *parents = counter(0, NULL);
    pid_t child = fork();
    if (child == 0) {
        parents->count = 99;
        count_each_once();
        raise(SIGKILL);
    }
    cr_assert_eq(waitpid(child, NULL, 0), child);
    cr_expect_eq(read_trace(child).total, MANY);
    cr_expect_eq(read_trace(getpid()).counters, 1);
    cr_expect_eq(parents->count, 0);
}

Test(trace_writer, a_file_that_cannot_grow_is_marked_and_stays_sound)
{
    struct rlimit old;
    getrlimit(RLIMIT_FSIZE, &old);
    cr_assert_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){2 * TRACE_CHUNK_SIZE, old.rlim_max}), 0);
    count_each_once();
    setrlimit(RLIMIT_FSIZE, &old);
    struct contents contents = read_trace(getpid());
    cr_expect_eq(contents.flags, TRACE_FULL);
    cr_expect(contents.counters > TRACE_CHUNK_SIZE / sizeof(struct trace_counter) &&
              contents.counters < MANY);
    cr_expect_eq(counter(MANY - 1, NULL)->count, 1);
}

Test(trace_writer, without_memory_callers_get_a_scratch_record)
{
    struct trace_counter *first = counter(0, NULL);
    heap_fail_after(0);
    count_each_once();
    const struct trace_counter *last = counter(MANY - 1, NULL);
    heap_recover();
    cr_expect_eq(last->head.type, 0);
    cr_expect_eq(last->head.ref, 0);
    cr_expect_eq(first->count, 1);
    cr_expect_eq(read_trace(getpid()).flags, TRACE_FULL);
}
