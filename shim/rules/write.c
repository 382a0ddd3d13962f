/* Rules as text, which the parser reads back as the same rules. */
#include "rules/rules.h"

#include <stdlib.h>

void key_write(struct text *out, enum rule_key key, struct strings items)
{
    text_add(out, rule_grammar.keys[key].name);
    for (size_t i = 0; i < items.count; i++) {
        text_add(out, i == 0 ? " = " : ", ");
        item_write(out, items.items[i]);
    }
}

/* The text may be saved in another folder than the rule's own. */
static void write_path(struct text *out, const struct section *rule, enum rule_key key)
{
    const char *name = rule_value(rule, key);
    int folder_length = name[0] == '/' ? 0 : (int)(base_name(rule->file) - rule->file);
    SCOPED_TEXT(path);
    text_printf(&path, "%.*s%s", folder_length, rule->file, name);
    char *absolute = realpath(text_string(&path), NULL);
    const char *item = absolute ? absolute : text_string(&path);
    key_write(out, key, (struct strings){&item, 1});
    free(absolute);
}

void rule_write(struct text *out, const struct section *rule)
{
    text_printf(out, "[%s]\n", rule->name);
    for (enum rule_key key = 0; key < RULE_KEY_COUNT; key++) {
        struct strings values = rule->values[key];
        size_t per_line = key == RULE_REPLACE || key == RULE_REBUILD_REPLACE ? 2 : values.count;
        for (size_t first = 0; first < values.count; first += per_line) {
            if (key == RULE_SOURCE_FILE || key == RULE_FOLDED)
                write_path(out, rule, key);
            else
                key_write(out, key, (struct strings){values.items + first, per_line});
            text_add(out, "\n");
        }
    }
}
