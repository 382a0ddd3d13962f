#include "fold/words.h"

#include "clc/builtins.h"
#include "fold/declarators.h"

/* libclang does not look inside attributes, so a variable that one names could not be renamed. */
static void check_attributes(const struct program *program, struct span span, struct nodes locals)
{
    int depth = 0;
    for (size_t at = span.first + 1; at < span.end; at++) {
        const char *word = token_at(program, at);
        depth += word_is_among(word, " ( ") - word_is_among(word, " ) ");
        if (program->tokens.items[at].kind != TOKEN_WORD)
            continue;
        if (depth == 2 && !builtin_is_harmless_attribute(word))
            decline(program, at, "it uses the attribute %s", word);
        FOR_EACH_NODE (variable, locals) {
            if (depth > 2 && variable->name < at && strcmp(name_of(program, variable), word) == 0)
                decline(program, at, "an attribute depends on the variable %s", word);
        }
    }
}

void check_words_are_known(const struct program *program, struct span span, const bool *is_bound,
                           struct nodes locals)
{
    for (size_t at = span.first; at < span.end; at++) {
        const char *word = token_at(program, at);
        if (strcmp(word, "__attribute__") == 0) {
            check_attributes(program, (struct span){at, after_group(program, at)}, locals);
            at = after_group(program, at) - 1;
        } else if (program->tokens.items[at].kind == TOKEN_WORD && !is_bound[at] &&
                   !word_is_among(token_at(program, at - 1), " . -> ") &&
                   !builtin_is_vocabulary(word)) {
            decline(program, at, "it uses %s", word);
        }
    }
}
