#include "base/typed.h"

#include <criterion/criterion.h>
#include <stdio.h>

Test(typed, spaces_and_quotes_are_taken_off)
{
    static const char *const forms[] = {"a b",       " a b\r\n",          "\"a b\"",
                                        " ' a b ' ", "\u201ca b\u201d\t", "\u00a0a b\u3000"};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        char text[32];
        snprintf(text, sizeof text, "%s", forms[i]);
        cr_expect_str_eq(typed_trim(text), "a b");
    }
    cr_expect_str_eq(typed_trim((char[]){"\""}), "\"");
    cr_expect_str_eq(typed_trim((char[]){"'a\""}), "'a\"");
    cr_expect_str_eq(typed_trim((char[]){" \t"}), "");
}

Test(typed, sizes)
{
    static const struct {
        const char *text;
        uint64_t bytes;
    } sizes[] = {
        {"4096", 4096}, {"4,096", 4096},        {"1.5G", 3ULL << 29},  {"2 GB", 2ULL << 30},
        {".5k", 512},   {"256 MiB", 1U << 28},  {"1\u00a0m", 1 << 20}, {"0.25T", 1ULL << 38},
        {"100 B", 100}, {"1_048_576", 1 << 20},
    };
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        uint64_t bytes = 0;
        cr_expect(typed_size(sizes[i].text, &bytes) && bytes == sizes[i].bytes, "%s",
                  sizes[i].text);
    }
}

Test(typed, what_is_ambiguous_or_too_large_is_no_size)
{
    static const char *const texts[] = {
        "",      ".",      "G",     "-1",  "1,5G",         "1,500G",
        "1.500", "1.5.1G", "2 GBs", "1e9", "99999999999T", "99999999999999999999999"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        cr_expect_not(typed_size(texts[i], &(uint64_t){0}), "%s", texts[i]);
}

Test(typed, numbers_may_be_in_groups_of_three)
{
    uint64_t number = 0;
    cr_expect(typed_number("1,000,000", &number) && number == 1000000);
    static const char *const texts[] = {"", "1,00", "1,0000", "1000,000", "0,500", "1.000", ",100"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        cr_expect_not(typed_number(texts[i], &number), "%s", texts[i]);
}
