#include "shimreport/analyse/suppress.h"

#include "base/typed.h"

#define BUILT_IN "(built in)"
#define OPENCV_POOL "OpenCV's buffer pool"

EMBED_TEXT(known_suppressions, "tools/shimreport/analyse/known.suppress");

enum {
    KEY_KIND,
    KEY_ERROR,
    KEY_CALL,
    KEY_SUBJECT,
    KEY_VENDOR,
    KEY_CALLER,
    KEY_FUNCTION,
    KEY_FILE,
    KEY_MODULE,
    KEY_WHEN,
    KEY_MAX_COUNT,
    KEY_MAX_BYTES,
    KEY_COUNT,
};

static void check_kinds(struct arena *arena, struct strings items)
{
#define X(constant, id, ...) id " "
    check_choices(arena, items, " * " TRACE_KINDS(X));
#undef X
}

static void check_when(struct arena *arena, struct strings items)
{
    check_choices(arena, items, " exit ");
}

static void check_amount(struct arena *arena, struct strings items)
{
    uint64_t amount;
    if (items.count != 1 ||
        !(typed_number(items.items[0], &amount) || typed_size(items.items[0], &amount)))
        arena_fail(arena, "expected one whole number, or a size such as 1.5M");
}

static void check_entry(struct arena *arena, const struct section *entry)
{
    for (size_t key = 0; key < KEY_COUNT; key++) {
        if (entry->values[key].count > 0)
            return;
    }
    arena_fail(arena, "it has no condition");
}

static const struct key keys[KEY_COUNT] = {
    {"kind", check_kinds},        {"error", check_patterns},   {"call", check_patterns},
    {"subject", check_patterns},  {"vendor", check_patterns},  {"caller", check_patterns},
    {"function", check_patterns}, {"file", check_patterns},    {"module", check_patterns},
    {"when", check_when},         {"max-count", check_amount}, {"max-bytes", check_amount},
};

const struct grammar suppression_grammar = {"suppression", keys, KEY_COUNT, check_entry};

void suppressions_add_built_in(struct sections *suppressions)
{
    SCOPED_TEXT(problems);
    struct text text = {.data = (char *)known_suppressions, .length = strlen(known_suppressions)};
    sections_parse(suppressions, &suppression_grammar, BUILT_IN, &text, &problems);
    g_assert(problems.length == 0);
}

static bool is_built_in(const struct section *entry)
{
    return strcmp(entry->file, BUILT_IN) == 0;
}

static bool has(const struct section *entry, size_t key)
{
    return entry->values[key].count > 0;
}

static bool allows(const struct section *entry, size_t key, const char *text)
{
    return !has(entry, key) || (text && patterns_match(entry->values[key], text));
}

static bool allows_path(const struct section *entry, size_t key, const char *path)
{
    return allows(entry, key, path) || (path && allows(entry, key, base_name(path)));
}

static bool allows_amount(const struct section *entry, size_t key, uint64_t amount)
{
    uint64_t most;
    /* A number that is too large to be a size allows any amount. */
    return !has(entry, key) || !typed_size(entry->values[key].items[0], &most) || amount <= most;
}

/* A C++ function may be named without its parameters. */
static bool allows_function(const struct section *entry, const char *function)
{
    g_autofree char *bare =
        function && has(entry, KEY_FUNCTION) ? g_strndup(function, strcspn(function, "(")) : NULL;
    return allows(entry, KEY_FUNCTION, function) || allows(entry, KEY_FUNCTION, bare);
}

static bool allows_stack(const struct section *entry, const struct stack *stack)
{
    if (!allows_path(entry, KEY_CALLER, stack->count > 0 ? stack->frames[0].module : NULL))
        return false;
    bool has_function = !has(entry, KEY_FUNCTION);
    bool has_file = !has(entry, KEY_FILE);
    bool has_module = !has(entry, KEY_MODULE);
    for (size_t i = 0; i < stack->count; i++) {
        has_function = has_function || allows_function(entry, stack->frames[i].function);
        has_file = has_file || allows_path(entry, KEY_FILE, stack->frames[i].file);
        has_module = has_module || allows_path(entry, KEY_MODULE, stack->frames[i].module);
    }
    return has_function && has_file && has_module;
}

static bool allows_vendor(const struct section *entry, const struct report *report)
{
    FOR_EACH (struct device, device, report->devices) {
        if (allows(entry, KEY_VENDOR, device->vendor))
            return true;
    }
    return !has(entry, KEY_VENDOR);
}

static const struct section *suppression_of_site(const struct sections *suppressions,
                                                 const struct report *report,
                                                 const struct site *site)
{
    const struct section *entry = suppressions->first;
    while (entry && !(!has(entry, KEY_ERROR) && !has(entry, KEY_SUBJECT) &&
                      allows(entry, KEY_KIND, trace_kind_id(site->kind)) &&
                      allows(entry, KEY_CALL, site->call) &&
                      !(has(entry, KEY_WHEN) && site->is_before_exit) &&
                      allows_amount(entry, KEY_MAX_COUNT, site->references / site->process_count) &&
                      allows_amount(entry, KEY_MAX_BYTES, site->bytes / site->process_count) &&
                      allows_vendor(entry, report) && allows_stack(entry, site->stack)))
        entry = entry->next;
    return entry;
}

/* Whatever its size, since the entries for the pool accept only a small one. */
static bool is_in_opencv_pool(const struct sections *suppressions, const struct report *report,
                              struct site site)
{
    site.bytes = 0;
    const struct section *entry = suppression_of_site(suppressions, report, &site);
    return entry && is_built_in(entry) && starts_with(entry->name, OPENCV_POOL);
}

void suppress_leak(const struct sections *suppressions, const struct report *report,
                   struct site *leak)
{
    const struct section *entry = suppression_of_site(suppressions, report, leak);
    /* A pool is accepted, but not one that keeps growing. */
    leak->is_opencv_pool = leak->growth == GROWTH_STEADY && (!entry || is_built_in(entry)) &&
                           is_in_opencv_pool(suppressions, report, *leak);
    if (leak->is_opencv_pool)
        return;
    if (entry)
        leak->suppressed_by = pool_string(report->pool, entry->name);
    else if (leak->is_outside_window)
        leak->suppressed_by = "outside the window";
    if (entry && is_built_in(entry)) {
        leak->growth = GROWTH_CACHE;
        leak->per_second = leak->bytes_per_second = 0;
    }
}

const struct section *suppression_of_error(const struct sections *suppressions,
                                           const struct report *report, const struct error *error)
{
    g_autofree char *code = g_strdup_printf("%d", (int)error->code);
    const struct section *entry = suppressions->first;
    while (entry &&
           !(has(entry, KEY_ERROR) && !has(entry, KEY_KIND) &&
             (allows(entry, KEY_ERROR, error->name) || allows(entry, KEY_ERROR, code)) &&
             allows(entry, KEY_CALL, error->call) && allows(entry, KEY_SUBJECT, error->subject) &&
             allows_amount(entry, KEY_MAX_COUNT, error->count) && allows_vendor(entry, report) &&
             allows_stack(entry, error->stack)))
        entry = entry->next;
    return entry;
}
