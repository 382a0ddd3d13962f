/* The table of GPUSHIM_* variables, from settings.def, and their parser. */
#pragma once

#include "base/text.h"

/* A CHOICE holds the position of its value in the table's list. */
enum {
    LOG_QUIET,
    LOG_NORMAL,
    LOG_VERBOSE
};
enum {
    REPAIR_ON,
    REPAIR_OFF,
    REPAIR_DRY_RUN
};
enum {
    SPILL_AUTO,
    SPILL_WHEN_REFUSED,
    SPILL_WHEN_RETRIED
};

enum setting_type {
    SETTING_TEXT,
    SETTING_PATH, /* or "off"; empty for the default */
    SETTING_SWITCH,
    SETTING_CHOICE,
    SETTING_LIST, /* it has a bit for each of its values that is given */
    SETTING_NUMBER,
    SETTING_SIZE
};
typedef const char *setting_TEXT;
typedef const char *setting_PATH;
typedef bool setting_SWITCH;
typedef size_t setting_CHOICE;
typedef unsigned setting_LIST;
typedef size_t setting_NUMBER;
typedef uint64_t setting_SIZE;

struct settings {
#define SETTING(field, variable, type, ...) setting_##type field;
#include "formats/settings.def"
#undef SETTING
};

struct setting {
    const char *variable;
    enum setting_type type;
    size_t offset;
    const char *values;
    const char *default_value;
    const char *help;
};

/* Ends with a row whose `variable` is NULL. */
extern const struct setting setting_table[];

/* A copy of a value without stray spaces and quotes, to be freed. NULL when out of memory. */
char *setting_clean(const struct setting *setting, const char *value);

/* Stores one value. If it is bad, says why in `problem` and returns false. */
bool setting_parse(const struct setting *setting, const char *value, struct settings *into,
                   struct text *problem);

/*
 * Fills `into` from NAME=VALUE strings, adding a line to `problems` for each mistake. Texts are
 * copied, since a program is free to change its environment later, and are never freed.
 */
void settings_parse(char *const *environment, struct settings *into, struct text *problems);
