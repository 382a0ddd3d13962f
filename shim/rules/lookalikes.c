#include "rules/lookalikes.h"

#include "base/typed.h"

static const struct {
    const char *text;
    char meaning;
} lookalikes[] = {
    {"\uff0c", ','}, {"\u3001", ','}, {"\uff1d", '='}, {"\uff3b", '['}, {"\uff3d", ']'},
    {"\uff03", '#'}, {"\uff0a", '*'}, {"\uff02", '"'}, {"\u201c", '"'}, {"\u201d", '"'},
    {"\u201e", '"'}, {"\u2011", '-'}, {"\u200b", 0},   {"\u2060", 0},   {"\ufeff", 0},
};

/* Reads one character. Its meaning is 0 if it is invisible. */
static size_t read_meaning(const char *at, char *meaning)
{
    for (size_t i = 0; i < COUNT_OF(lookalikes); i++) {
        *meaning = lookalikes[i].meaning;
        if (starts_with(at, lookalikes[i].text))
            return strlen(lookalikes[i].text);
    }
    *meaning = *(typed_space(at) > 1 ? " " : at);
    return MAX(typed_space(at), 1);
}

void lookalikes_replace(char *line)
{
    char *out = line;
    size_t opening = 0; /* the length of the quote that is open; a plain one needs a plain one */
    char last = 0;      /* that is not a space */
    for (const char *at = line; *at;) {
        char meaning;
        size_t length = read_meaning(at, &meaning);
        bool opens = !opening && meaning == '"' && (last == '=' || last == ',');
        bool closes = opening && meaning == '"' && (opening > 1 || length == 1);
        if (opening && !closes) {
            length = *at == '\\' && at[1] ? 2 : 1;
            out = (char *)memmove(out, at, length) + length;
        } else if (meaning) {
            *out++ = meaning;
        }
        if (opens || closes)
            opening = opens ? length : 0;
        if (meaning && meaning != ' ' && meaning != '\t')
            last = meaning;
        at += length;
    }
    *out = '\0';
}
