#include "opencl/features/capture_request.h"

#include "rules/sections.h"
#include "runtime/log.h"
#include "runtime/trace_writer.h"

/* None of these is in a kernel's name. Curly quotes come with text that was pasted. */
#define SEPARATORS ",; \t\r\n\"'\u2018\u2019\u201C\u201D\u00A0"

enum {
    TROUBLE = CAPTURED_FOR_REPAIR | CAPTURED_FOR_FAILURE
};

static const struct keyword {
    const char *word;
    unsigned causes;
} keywords[] = {
    {"repairs", CAPTURED_FOR_REPAIR},
    {"repair", CAPTURED_FOR_REPAIR},
    {"failures", CAPTURED_FOR_FAILURE},
    {"failure", CAPTURED_FOR_FAILURE},
    {"all", TROUBLE | CAPTURED_FOR_NAME},
    {"on", TROUBLE},
    {"yes", TROUBLE},
    {"true", TROUBLE},
    {"1", TROUBLE},
    {"off", 0},
    {"no", 0},
    {"false", 0},
    {"0", 0},
};

static void warn_if_misspelt(const char *word)
{
    static const char *const meant[] = {"repairs", "failures"};
    for (size_t i = 0; i < COUNT_OF(meant); i++) {
        if (edit_distance(word, meant[i]) <= 2 && !strpbrk(word, "*?") && trace_is_first(word))
            log_line("GPUSHIM_CAPTURE takes %s for a kernel's name; did you mean %s?", word,
                     meant[i]);
    }
}

static unsigned causes_of_word(const char *word, const char *kernel)
{
    for (size_t i = 0; i < COUNT_OF(keywords); i++) {
        if (same_word(word, keywords[i].word))
            return keywords[i].causes;
    }
    if (kernel && patterns_match((struct strings){&word, 1}, kernel))
        return CAPTURED_FOR_NAME;
    warn_if_misspelt(word);
    return 0;
}

unsigned capture_causes_wanted(const char *kernel)
{
    unsigned causes = 0;
    const char *rest = settings.capture;
    while (*(rest += strspn(rest, SEPARATORS))) {
        SCOPED_TEXT(word);
        size_t length = strcspn(rest, SEPARATORS);
        text_append(&word, rest, length);
        if (!word.failed)
            causes |= causes_of_word(word.data, kernel);
        rest += length;
    }
    return causes;
}
