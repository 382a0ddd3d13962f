#include "base/files.h"
#include "runtime/cache.h"
#include "runtime/settings.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LIMIT = 64 * 1024,
    VALUE = 3000,
    PROCESSES = 4,
};

static char home[] = "/tmp/gpushim-test-XXXXXX";

static void start(void)
{
    cr_assert_not_null(mkdtemp(home));
    setenv("XDG_CACHE_HOME", home, 1);
    settings.cache_size = LIMIT;
}

/* Returns how many entries there were. */
static size_t empty_the_cache(void)
{
    glob_t found;
    if (!file_find(home, "gpushim/*", &found))
        return 0;
    size_t count = found.gl_pathc;
    for (size_t i = 0; i < count; i++)
        unlink(found.gl_pathv[i]);
    globfree(&found);
    return count;
}

static void finish(void)
{
    empty_the_cache();
    if (chdir(home) == 0)
        rmdir("gpushim");
    rmdir(home);
}

TestSuite(cache, .init = start, .fini = finish);

/* Loads an entry, or stores it. False if it had the wrong value. */
static bool use(int number, int size)
{
    SCOPED_TEXT(key);
    SCOPED_TEXT(value);
    SCOPED_TEXT(loaded);
    text_printf(&key, "%d", number);
    text_printf(&value, "%*d", size, number);
    if (cache_load("test", &key, &loaded))
        return strcmp(text_string(&loaded), value.data) == 0;
    cache_store("test", &key, &value);
    return true;
}

Test(cache, processes_that_evict_at_once_read_only_whole_entries)
{
    for (int process = 0; process < PROCESSES; process++) {
        if (fork() != 0)
            continue;
        bool is_right = true;
        for (int i = 0; i < 300; i++)
            is_right &= use(i * (2 * process + 1) % 47, VALUE);
        _exit(!is_right);
    }
    for (int status, i = 0; i < PROCESSES; i++)
        cr_assert(wait(&status) > 0 && status == 0);
    size_t entries = empty_the_cache();
    cr_expect(entries > 0 && entries <= LIMIT / 4096, "%zu", entries);
}

Test(cache, an_entry_that_is_too_large_evicts_nothing)
{
    cr_assert(use(1, VALUE) && use(2, VALUE) && use(3, LIMIT));
    cr_expect_eq(empty_the_cache(), 2);
}
