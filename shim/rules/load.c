/* Finds the rule files. */
#include "base/files.h"
#include "base/typed.h"
#include "rules/rules.h"

#define BUILT_IN_FILE "(built in) opencv.rules"

EMBED_TEXT(opencv_rules, "shim/rules/opencv.rules");

static void load_folder(struct sections *rules, const char *folder, struct text *problems)
{
    glob_t found;
    if (!file_find(folder, "*.rules", &found))
        return;
    for (size_t i = 0; i < found.gl_pathc; i++)
        sections_read(rules, &rule_grammar, found.gl_pathv[i], problems);
    globfree(&found);
}

static void load_named(struct sections *rules, const char *name, size_t length,
                       struct text *problems)
{
    /* Absolute, since source-file is read after the program may have changed folder. */
    SCOPED_TEXT(given);
    SCOPED_TEXT(path);
    text_append(&given, name, length);
    if (!given.data || !*typed_trim(given.data))
        return;
    file_absolute_path(&path, given.data);
    struct stat status;
    if (stat(text_string(&path), &status) == 0 && S_ISDIR(status.st_mode))
        load_folder(rules, text_string(&path), problems);
    else
        sections_read(rules, &rule_grammar, text_string(&path), problems);
}

void rules_load(struct sections *rules, const char *extra, struct text *problems)
{
    struct text built_in = {.data = (char *)opencv_rules, .length = strlen(opencv_rules)};
    sections_parse(rules, &rule_grammar, BUILT_IN_FILE, &built_in, problems);
    load_folder(rules, "/etc/gpushim", problems);
    SCOPED_TEXT(user_folder);
    if (file_user_folder(&user_folder, "XDG_CONFIG_HOME", ".config")) {
        text_add(&user_folder, "/gpushim");
        load_folder(rules, text_string(&user_folder), problems);
    }
    while (*extra) {
        size_t length = strcspn(extra, ":");
        load_named(rules, extra, length, problems);
        extra += length + (extra[length] == ':');
    }
}

bool rule_is_built_in(const struct section *rule)
{
    return strcmp(rule->file, BUILT_IN_FILE) == 0;
}
