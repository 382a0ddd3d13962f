#include "shimreport/analyse/compare.h"

#include "base/base.h"
#include "shimreport/analyse/findings.h"
#include "shimreport/format.h"

#include <inttypes.h>

/* By file and line where it can be, so that two builds of one program compare. */
static const char *key_of_site(struct pool *pool, const struct site *site)
{
    g_autoptr(GString) key = g_string_new(NULL);
    g_string_printf(key, "%d %d %s", site->kind, site->device, site->call);
    for (size_t i = 0; i < site->stack->count; i++)
        g_string_append_printf(key, "\n%s", format_frame(pool, &site->stack->frames[i]));
    return pool_string(pool, key->str);
}

static void add_held(struct pool *pool, const struct report *report, int sign, GHashTable *changes,
                     GPtrArray *list)
{
    FOR_EACH (struct site, site, report->sites) {
        if (site->objects == 0)
            continue;
        const char *key = key_of_site(pool, site);
        struct change *change = g_hash_table_lookup(changes, key);
        if (!change) {
            change = POOL_NEW(pool, struct change);
            change->site = site;
            g_hash_table_insert(changes, (char *)key, change);
            g_ptr_array_add(list, change);
        }
        change->objects = (int64_t)((uint64_t)change->objects + (uint64_t)sign * site->objects);
        change->bytes = (int64_t)((uint64_t)change->bytes + (uint64_t)sign * site->bytes);
    }
}

static int most_grown_first(const void *first, const void *second)
{
    const struct change *a = *(const struct change *const *)first;
    const struct change *b = *(const struct change *const *)second;
    return a->bytes != b->bytes ? LARGER_FIRST(a->bytes, b->bytes)
                                : LARGER_FIRST(a->objects, b->objects);
}

static void cite_changes(struct report *into, const GPtrArray *changes, bool of_growth)
{
    struct finding *finding = NULL;
    FOR_EACH (struct change, change, changes) {
        if ((change->bytes ? change->bytes > 0 : change->objects > 0) != of_growth)
            continue;
        if (!finding)
            finding = finding_add(into, of_growth ? "grew" : "shrank",
                                  of_growth ? SEVERITY_WASTE : SEVERITY_NOTE,
                                  of_growth ? "These hold more in the second trace"
                                            : "These hold less in the second trace",
                                  NULL);
        const char *bytes =
            change->bytes ? pool_printf(into->pool, ", %c%s,", of_growth ? '+' : '-',
                                        format_bytes(into->pool, (uint64_t)ABS(change->bytes)))
                          : "";
        finding_cite(
            into, finding, change->site->stack,
            pool_printf(into->pool, "%+" PRId64 " %s%s from %s", change->objects,
                        trace_kind_name(change->site->kind, (uint64_t)ABS(change->objects)), bytes,
                        change->site->call));
    }
}

static GPtrArray *compare_sites(const struct report *first, const struct report *second,
                                struct report *into)
{
    GHashTable *by_key = pool_table(into->pool);
    GPtrArray *all = pool_list(into->pool);
    GPtrArray *changes = pool_list(into->pool);
    add_held(into->pool, second, 1, by_key, all);
    add_held(into->pool, first, -1, by_key, all);
    FOR_EACH (struct change, change, all) {
        if (change->objects != 0 || change->bytes != 0)
            g_ptr_array_add(changes, change);
    }
    g_ptr_array_sort(changes, most_grown_first);
    cite_changes(into, changes, true);
    cite_changes(into, changes, false);
    return changes;
}

/* Cites each of `report`'s failures that `other` lacks. */
static void cite_own_errors(struct report *into, struct finding *finding,
                            const struct report *report, const struct report *other,
                            const char *which)
{
    GHashTable *known = pool_table(into->pool);
    FOR_EACH (struct error, error, other->errors)
        g_hash_table_add(known,
                         (char *)pool_printf(into->pool, "%s %d", error->call, (int)error->code));
    FOR_EACH (struct error, error, report->errors) {
        if (g_hash_table_add(
                known, (char *)pool_printf(into->pool, "%s %d", error->call, (int)error->code)))
            finding_cite(into, finding, error->stack,
                         pool_printf(into->pool, "Only in the %s run, %s failed with %s", which,
                                     error->call, format_code(into->pool, error)));
    }
}

static GPtrArray *options_of(struct pool *pool, const struct report *report)
{
    GPtrArray *options = pool_list(pool);
    GHashTable *seen = pool_table(pool);
    FOR_EACH (struct build, build, report->builds) {
        g_auto(GStrv) words = g_strsplit_set(build->options ? build->options : "", " \t\n", 0);
        for (char **word = words; *word; word++) {
            bool takes_next = (strcmp(*word, "-D") == 0 || strcmp(*word, "-I") == 0) && word[1];
            const char *option = pool_printf(pool, "%s%s", word[0], takes_next ? word[1] : "");
            word += takes_next;
            if (*option && g_hash_table_add(seen, (char *)option))
                g_ptr_array_add(options, (char *)option);
        }
    }
    return options;
}

/* Returns whether any of them trades accuracy for speed. */
static bool cite_own_options(struct report *into, struct finding *finding,
                             const struct report *report, const struct report *other,
                             const char *which)
{
    GPtrArray *others = options_of(into->pool, other);
    GPtrArray *options = options_of(into->pool, report);
    g_autoptr(GString) own = g_string_new(NULL);
    FOR_EACH (const char, option, options) {
        if (!g_ptr_array_find(others, option, NULL))
            g_string_append_printf(own, " %s", option);
    }
    if (own->len > 0)
        finding_cite(into, finding, NULL,
                     pool_printf(into->pool, "Only the %s run builds with%s", which, own->str));
    return g_regex_match_simple("math|mad|ftz|prec-|denorm", own->str, 0, 0);
}

static const char *format_checksummed(struct pool *pool, const struct checksum *checksum)
{
    if (checksum->kernel)
        return pool_printf(pool, "argument %u of the kernel %s", (unsigned)checksum->argument,
                           checksum->kernel);
    return pool_printf(pool, "the %s copied by %s", format_bytes(pool, checksum->bytes),
                       checksum->call);
}

static bool is_same_work(const struct checksum *a, const struct checksum *b)
{
    return strcmp(a->call, b->call) == 0 && g_strcmp0(a->kernel, b->kernel) == 0 &&
           a->argument == b->argument;
}

/* The first checksum that differs; NULL if there is none. */
static struct finding *find_divergence(struct report *into, const GPtrArray *first,
                                       const GPtrArray *second)
{
    for (guint i = 0; i < MIN(first->len, second->len); i++) {
        const struct checksum *a = first->pdata[i];
        const struct checksum *b = second->pdata[i];
        if (is_same_work(a, b) && a->bytes == b->bytes && a->checksum == b->checksum)
            continue;
        const char *title =
            is_same_work(a, b)
                ? pool_printf(into->pool, "The results first differ in %s",
                              format_checksummed(into->pool, b))
                : pool_printf(into->pool,
                              "The runs first differ where one has %s, and the other %s",
                              format_checksummed(into->pool, a), format_checksummed(into->pool, b));
        struct finding *finding = finding_add(into, "results-differ", SEVERITY_FAULT, title, NULL);
        finding_cite(into, finding, b->stack,
                     pool_printf(into->pool, "That is step %u, and all before it agree", i + 1));
        return finding;
    }
    return NULL;
}

static void compare_results(const struct report *first, const struct report *second,
                            struct report *into)
{
    const GPtrArray *a = ((const struct process *)first->processes->pdata[0])->checksums;
    const GPtrArray *b = ((const struct process *)second->processes->pdata[0])->checksums;
    struct finding *divergence = find_divergence(into, a, b);
    struct finding *finding = divergence ? divergence
                                         : finding_add(into, "runs-differ", SEVERITY_WASTE,
                                                       "The runs were not made alike", NULL);
    guint before = finding->evidence->len;
    cite_own_errors(into, finding, first, second, "first");
    cite_own_errors(into, finding, second, first, "second");
    bool has_failure = finding->evidence->len > before;
    bool has_fast_math = cite_own_options(into, finding, first, second, "first");
    has_fast_math |= cite_own_options(into, finding, second, first, "second");
    if (finding->evidence->len == 0)
        g_ptr_array_remove(into->findings, finding);
    if (divergence && (has_failure || has_fast_math))
        finding->title = pool_printf(into->pool, "%s. The likely cause is %s", finding->title,
                                     has_failure ? "a call that failed in only one of the runs"
                                                 : "fast math, which only one of the runs uses");
    if (divergence && has_failure)
        finding->advice =
            "Check that call's status: the program went on with data that it never got.";
    else if (divergence)
        finding->advice = has_fast_math
                              ? "Small differences are then expected. A rule can remove the option."
                              : "Look there for a race, uninitialised memory, or code that was "
                                "built differently.";
    if (!divergence && a->len > 0 && b->len > 0)
        finding_add(into, "results-agree", SEVERITY_NOTE,
                    pool_printf(into->pool, "The checksums of %s agree%s",
                                format_count(into->pool, MIN(a->len, b->len), "step", "steps"),
                                a->len == b->len ? "" : ", and one run has more steps after those"),
                    NULL);
    if ((a->len > 0) != (b->len > 0))
        report_warn(into,
                    "Only one of the traces has checksums. Set GPUSHIM_CHECKSUMS in both runs.");
}

GPtrArray *compare_reports(const struct report *first, const struct report *second,
                           struct report *into)
{
    compare_results(first, second, into);
    GPtrArray *changes = compare_sites(first, second, into);
    FOR_EACH (const char, warning, first->warnings)
        report_warn(into, "%s", warning);
    FOR_EACH (const char, warning, second->warnings)
        report_warn(into, "%s", warning);
    return changes;
}
