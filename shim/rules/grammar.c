/* The checks that make a mistake in a rule show when it is read, not when it is used. */
#include "base/typed.h"
#include "rules/device_queries.h"
#include "rules/rules.h"

#include <stdlib.h>
#include <unistd.h>

#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"
#define DIGITS "0123456789"

size_t rule_number(const char *text)
{
    unsigned long long number = text[strspn(text, DIGITS)] ? 0 : strtoull(text, NULL, 10);
    return number <= UINT32_MAX ? (size_t)number : 0;
}

const char *rule_value(const struct section *rule, enum rule_key key)
{
    struct strings values = rule->values[key];
    return values.count > 0 ? values.items[values.count - 1] : NULL;
}

const char *rule_path(struct arena *arena, const struct section *rule, enum rule_key key)
{
    const char *name = rule_value(rule, key);
    int folder_length = name[0] == '/' ? 0 : (int)(base_name(rule->file) - rule->file);
    return arena_printf(arena, "%.*s%s", folder_length, rule->file, name);
}

static size_t macro_length(const char *text)
{
    return strspn(text, LETTERS) > 0 ? strspn(text, LETTERS DIGITS) : 0;
}

static void check_single(struct arena *arena, struct strings items)
{
    if (items.count != 1)
        arena_fail(arena, "this key takes one value");
}

static void check_size(struct arena *arena, struct strings items)
{
    check_single(arena, items);
    if (rule_number(items.items[0]) == 0)
        arena_fail(arena, "\"%.60s\" is not a whole number from 1 to 4294967295", items.items[0]);
}

static void check_switch(struct arena *arena, struct strings items)
{
    check_single(arena, items);
    bool is_on;
    if (!typed_switch(items.items[0], &is_on))
        check_choices(arena, items, " yes no ");
}

static void check_contained(struct arena *arena, struct strings items)
{
    check_choices(arena, items, " events buffers ");
}

static void check_functions(struct arena *arena, struct strings items)
{
    for (size_t i = 0; i < items.count; i++) {
        const char *item = items.items[i];
        if (item[strspn(item, LETTERS DIGITS "*?")] || !strchr("cC*", item[0]))
            arena_fail(arena, "\"%.60s\" is not the name of an OpenCL function", item);
    }
}

/* Word processors turn a hyphen into a longer dash. */
static void check_options(struct arena *arena, struct strings items)
{
    for (size_t i = 0; i < items.count; i++) {
        const char *item = items.items[i];
        if (starts_with(item, "\u2013") || starts_with(item, "\u2014") ||
            starts_with(item, "\u2212"))
            arena_fail(arena, "\"%.60s\" starts with a long dash; an option starts with -", item);
    }
}

static const char strategy_names[] = " "
#define STRATEGY(name) #name " "
#include "rules/strategies.def"
#undef STRATEGY
    ;

static void check_forced(struct arena *arena, struct strings items)
{
    check_single(arena, items);
    check_choices(arena, items, strategy_names);
}

static void check_forbidden(struct arena *arena, struct strings items)
{
    check_choices(arena, items, arena_printf(arena, "%sall ", strategy_names));
}

static void check_keep(struct arena *arena, struct strings items)
{
    check_single(arena, items);
    check_choices(arena, items, " groups items ");
}

static void check_fingerprints(struct arena *arena, struct strings items)
{
    for (size_t i = 0; i < items.count; i++) {
        const char *item = items.items[i];
        if (strlen(item) != 16 || strspn(item, DIGITS "abcdefABCDEF") != 16)
            arena_fail(arena, "\"%.60s\" is not a fingerprint of 16 hexadecimal digits", item);
    }
}

static void check_replacement(struct arena *arena, struct strings items)
{
    if (items.count != 2 || !items.items[0][0])
        arena_fail(arena, "expected \"old text\", \"new text\"");
}

static void check_group_size(struct arena *arena, struct strings items)
{
    for (size_t i = 0; i < items.count; i++) {
        const char *item = items.items[i];
        if (rule_number(item) == 0 && (macro_length(item) == 0 || item[macro_length(item)]))
            arena_fail(arena, "\"%.60s\" is neither a size nor a macro's name", item);
    }
}

static void check_set(struct arena *arena, struct strings items)
{
    for (size_t i = 0; i < items.count; i++) {
        size_t length = macro_length(items.items[i]);
        if (length == 0 || items.items[i][length] != '=')
            arena_fail(arena, "expected MACRO=VALUE, without spaces");
        const char *value = items.items[i] + length + 1;
        check_choices(arena, (struct strings){&value, 1}, " x y z pow2-below-x unchanged ");
    }
}

static const struct key keys[] = {
#define KEY(constant, name, check) {name, check},
#include "rules/keys.def"
#undef KEY
};

static void check_recipe(struct arena *arena, const struct section *rule)
{
    static const enum rule_key needed[] = {RULE_GROUP_SIZE, RULE_KEEP, RULE_KERNEL, RULE_SOURCE};
    bool is_recipe = false;
    for (size_t key = RULE_GROUP_SIZE; key < RULE_KEY_COUNT; key++)
        is_recipe |= rule->values[key].count > 0;
    for (size_t i = 0; is_recipe && i < COUNT_OF(needed); i++) {
        if (rule->values[needed[i]].count == 0)
            arena_fail(arena, "a rebuild rule needs the key %s", keys[needed[i]].name);
    }
    if (rule->values[RULE_GROUP_SIZE].count > 3)
        arena_fail(arena, "group-size has more than three dimensions");
}

static void check_rule(struct arena *arena, const struct section *rule)
{
    bool has_action = false;
    bool is_about_code = rule_value(rule, RULE_KERNEL) || rule_value(rule, RULE_SOURCE);
    for (size_t key = RULE_FIRST_ACTION; key < RULE_KEY_COUNT; key++) {
        has_action |= rule->values[key].count > 0;
        if (rule->values[key].count > 0 && is_about_code && key >= RULE_DEVICE_INFO &&
            key <= RULE_ZERO_BUFFERS)
            arena_fail(arena, "%s is about a whole device, so it cannot go with kernel or source",
                       keys[key].name);
    }
    for (enum rule_key key = RULE_DEVICE; key <= RULE_DRIVER; key++) {
        if (rule_value(rule, RULE_OFFER_FUNCTIONS) && rule_value(rule, key))
            arena_fail(arena,
                       "offer-functions acts before a device is known, so it cannot go with %s",
                       keys[key].name);
    }
    if (!has_action)
        arena_fail(arena, "it has no action");
    if (rule_value(rule, RULE_SOURCE_FILE) && !is_about_code)
        arena_fail(arena, "source-file needs kernel or source, or it would replace every program");
    for (enum rule_key key = RULE_SOURCE_FILE; key <= RULE_FOLDED; key++) {
        if (rule_value(rule, key) && access(rule_path(arena, rule, key), R_OK) != 0)
            arena_fail(arena, "cannot read %s: %s", rule_path(arena, rule, key), strerror(errno));
    }
    check_recipe(arena, rule);
}

const struct grammar rule_grammar = {"rule", keys, RULE_KEY_COUNT, check_rule};
