#include "rules/rules.h"

#include <criterion/criterion.h>

static struct sections rules;
static struct text problems;

static void forget(void)
{
    arena_free(&rules.arena);
    rules = (struct sections){0};
    text_free(&problems);
}

TestSuite(rules, .fini = forget);

static void parse(const char *source)
{
    forget();
    struct text text = {.data = (char *)source, .length = strlen(source)};
    sections_parse(&rules, &rule_grammar, "f", &text, &problems);
}

Test(rules, layout_makes_no_difference)
{
    const char *spellings[] = {
        "[a]\ndevice = Mali T8*, x\nfinish = yes",
        "\xEF\xBB\xBF[ a ] # c\r\n\r\n\tDEVICE\t=\tMali T8*\t,x ; c\r\n; c\r\nFinish=YES#c\r\n",
        "[a]\rdevice = \"Mali T8*\"\rdevice = \"x\" # c\rfinish = yes\r",
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        parse(spellings[i]);
        cr_assert_str_empty(text_string(&problems));
        struct strings devices = rules.first->values[RULE_DEVICE];
        cr_assert_eq(devices.count, 2);
        cr_expect_str_eq(rules.first->name, "a");
        cr_expect_str_eq(devices.items[0], "Mali T8*");
        cr_expect_str_eq(devices.items[1], "x");
    }
}

Test(rules, a_mistake_is_named_and_costs_one_rule)
{
    static const char *const cases[][2] = {
        {"finish = yes", "f:1: a [name] must come first"},
        {"[a\nfinish = yes", "f:1: expected \"[name]\""},
        {"[a]\nfinish", "f:2: expected \"key = value\""},
        {"[a]\nfinish =", "f:2: a value is missing"},
        {"[a]\n\nfinish = maybe", "f:3: \"maybe\" is not one of: yes no"},
        {"[a]\ncontain = events buffers",
         "f:2: \"events buffers\" is not one of: events buffers. A list needs commas"},
        {"[a]\nmax-work-group = -1", "f:2: \"-1\" is not a whole number"},
        {"[a]\nreplace = \"a, b", "f:2: a quote is not closed"},
        {"[a]\nreplace = \"a\" \"b\"", "f:2: a comma is missing"},
        {"[a]\nreplace = a", "f:2: expected \"old text\""},
        {"[a]\nsource = 12", "f:2: \"12\" is not a fingerprint"},
        {"[a]\ndevice-info = CL_DEVICE_NAM=x", "did you mean CL_DEVICE_NAME?"},
        {"[a]\ndevice-info = CL_DEVICE_ADDRESS_BITS=5000000000", "fits its type"},
        {"[a]\ndevice = x", "f:1: it has no action"},
        {"[a]\nkernel = k\nzero-buffers = yes", "f:1: zero-buffers is about a whole device"},
        {"[a]\nkernel = k\ngroup-size = N\nkeep = items",
         "f:1: a rebuild rule needs the key source"},
        {"[a]\nkernel = k\nsource-file = /no/such", "f:1: cannot read /no/such"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED_TEXT(file);
        text_printf(&file, "%s\n[sound]\nfinish = no\n", cases[i][0]);
        parse(file.data);
        cr_expect(strstr(text_string(&problems), cases[i][1]), "%s", text_string(&problems));
        cr_expect_eq(strchr(text_string(&problems), '\n'),
                     text_string(&problems) + problems.length - 1);
        cr_expect(rules.first && !rules.first->next && strcmp(rules.first->name, "sound") == 0);
    }
}

Test(rules, written_items_read_back)
{
    const char *items[] = {"plain words", " edge ", "a, b # c ; d", "\"q\"\\\n\t", "back\\slash"};
    for (size_t i = 0; i < COUNT_OF(items); i++) {
        SCOPED_TEXT(file);
        text_add(&file, "[a]\nadd-options = ");
        item_write(&file, items[i]);
        parse(file.data);
        cr_assert(rules.first, "%s", file.data);
        cr_expect_str_eq(rule_value(rules.first, RULE_ADD_OPTIONS), items[i]);
    }
}

Test(rules, patterns)
{
    struct strings patterns = {(const char *[]){"mali-?8*0", "a[1]"}, 2};
    cr_expect(patterns_match(patterns, "Mali-T8600"));
    cr_expect(patterns_match(patterns, "A[1]"));
    cr_expect_not(patterns_match(patterns, "Mali-T8601"));
    cr_expect_not(patterns_match(patterns, "a1"));
    cr_expect_not(patterns_match(patterns, ""));
}
