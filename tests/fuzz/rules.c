#include "rules/rules.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct sections rules = {0};
    SCOPED_TEXT(text);
    SCOPED_TEXT(problems);
    text_append(&text, data, size);
    sections_parse(&rules, &rule_grammar, "input", &text, &problems);
    arena_free(&rules.arena);
    return 0;
}
