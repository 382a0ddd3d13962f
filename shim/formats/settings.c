#include "formats/settings.h"

#include "base/typed.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    NAME_SIZE = 64,
    CHOICE_SIZE = 32,
};

#define SETTING(field, variable, type, values, ...)                                \
    _Static_assert(sizeof(variable) <= NAME_SIZE && sizeof(values) <= CHOICE_SIZE, \
                   variable " fits the parser's buffers");
#include "formats/settings.def"
#undef SETTING

const struct setting setting_table[] = {
#define SETTING(field, variable, type, ...) \
    {variable, SETTING_##type, offsetof(struct settings, field), __VA_ARGS__},
#include "formats/settings.def"
#undef SETTING
    {0},
};

static bool parse_choice(const char *choices, const char *value, size_t *result,
                         struct text *problem)
{
    char nearest[CHOICE_SIZE] = "";
    const char *rest = choices;
    bool is_on;
    if (typed_switch(value, &is_on) && strstr(choices, "off"))
        value = is_on ? "on" : "off";
    for (size_t position = 0; *rest; position++) {
        char choice[sizeof nearest];
        size_t length = strcspn(rest, "|,");
        snprintf(choice, sizeof choice, "%.*s", (int)length, rest);
        rest += length + (rest[length] != '\0');
        if (same_word(choice, value)) {
            *result = position;
            return true;
        }
        if (position == 0 || starts_with(choice, value) ||
            edit_distance(value, choice) < edit_distance(value, nearest))
            memcpy(nearest, choice, sizeof nearest);
    }
    text_printf(problem, "is not one of %s; did you mean %s?", choices, nearest);
    return false;
}

static bool parse_switch(const char *value, bool *result, struct text *problem)
{
    size_t position;
    if (!parse_choice("on|off", value, &position, problem))
        return false;
    *result = position == 0;
    return true;
}

/* An amount of 0 turns its feature off, and so does any other word for that. */
static bool means_off(const char *value)
{
    bool is_on;
    return typed_switch(value, &is_on) && !is_on;
}

/* A word for "on" gives every value. */
static bool parse_list(const char *choices, const char *value, unsigned *result,
                       struct text *problem)
{
    static const char separators[] = ",; \t";
    bool is_on;
    if (typed_switch(value, &is_on))
        value = is_on ? choices : "";
    unsigned bits = 0;
    while (*(value += strspn(value, separators))) {
        char item[CHOICE_SIZE];
        size_t length = strcspn(value, separators);
        size_t position;
        snprintf(item, sizeof item, "%.*s", (int)length, value);
        if (!parse_choice(choices, typed_trim(item), &position, problem))
            return false;
        bits |= 1U << position;
        value += length;
    }
    *result = bits;
    return true;
}

static bool parse_number(const char *value, size_t *result, struct text *problem)
{
    uint64_t number = 0;
    if (!means_off(value) && (!typed_number(value, &number) || number > UINT32_MAX)) {
        text_add(problem, "is not a whole number from 0 to 4294967295.");
        return false;
    }
    *result = (size_t)number;
    return true;
}

static bool parse_size(const char *value, uint64_t *result, struct text *problem)
{
    uint64_t bytes = 0;
    if (!means_off(value) && !typed_size(value, &bytes)) {
        text_add(problem, strchr(value, ',') ? "has a comma; write a size such as 1.5G or 1500M."
                                             : "is not a size such as 4096, 256M or 1.5G.");
        return false;
    }
    *result = bytes;
    return true;
}

char *setting_clean(const struct setting *setting, const char *value)
{
    char *clean = strdup(value);
    bool is_on;
    if (!clean || !typed_switch(typed_trim(clean), &is_on) || setting->type != SETTING_PATH)
        return clean;
    free(clean);
    return strdup(is_on ? "" : "off");
}

static bool parse_clean(const struct setting *setting, const char *value, void *field,
                        struct text *problem)
{
    if (setting->type == SETTING_SWITCH)
        return parse_switch(value, field, problem);
    if (setting->type == SETTING_CHOICE)
        return parse_choice(setting->values, value, field, problem);
    if (setting->type == SETTING_LIST)
        return parse_list(setting->values, value, field, problem);
    if (setting->type == SETTING_NUMBER)
        return parse_number(value, field, problem);
    return parse_size(value, field, problem);
}

static bool is_text(const struct setting *setting)
{
    return setting->type == SETTING_TEXT || setting->type == SETTING_PATH;
}

bool setting_parse(const struct setting *setting, const char *value, struct settings *into,
                   struct text *problem)
{
    void *field = (char *)into + setting->offset;
    if (is_text(setting)) {
        *(const char **)field = value;
        return true;
    }
    char *clean = setting_clean(setting, value);
    const char *given = clean ? clean : value;
    bool is_good = parse_clean(setting, *given ? given : setting->default_value, field, problem);
    free(clean);
    return is_good;
}

static const struct setting *nearest_setting(const char *name)
{
    const struct setting *nearest = setting_table;
    for (const struct setting *setting = nearest + 1; setting->variable; setting++) {
        if (edit_distance(name, setting->variable) < edit_distance(name, nearest->variable))
            nearest = setting;
    }
    return nearest;
}

static void parse_assignment(const char *assignment, struct settings *into, struct text *problems)
{
    char name[NAME_SIZE];
    const char *equals = strchrnul(assignment, '=');
    snprintf(name, sizeof name, "%.*s", (int)(equals - assignment), assignment);
    const struct setting *setting = nearest_setting(typed_trim(name));
    if (strcmp(name, setting->variable) != 0) {
        text_printf(problems, "%s is not a setting; did you mean %s?\n", name, setting->variable);
        return;
    }
    SCOPED_TEXT(problem);
    const char *value = equals + (*equals == '=');
    const char *kept = is_text(setting) ? setting_clean(setting, value) : NULL;
    if (!setting_parse(setting, kept ? kept : value, into, &problem))
        text_printf(problems, "%s %s Using %s.\n", assignment, text_string(&problem),
                    setting->default_value);
}

void settings_parse(char *const *environment, struct settings *into, struct text *problems)
{
    for (size_t i = 0; i + 1 < COUNT_OF(setting_table); i++)
        setting_parse(&setting_table[i], setting_table[i].default_value, into, problems);
    for (; environment && *environment; environment++) {
        if (starts_with(*environment, "GPUSHIM_"))
            parse_assignment(*environment, into, problems);
    }
}
