/* Collecting a checkup's results. */
#include "rules/sections.h"
#include "shimreport/doctor/doctor.h"

void checkup_fact(struct checkup *checkup, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(checkup->facts, (char *)pool_string(checkup->pool, text));
}

G_GNUC_PRINTF(3, 0)
static void add_problem(struct checkup *checkup, const char *command, const char *format,
                        va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    FOR_EACH (struct problem, earlier, checkup->problems) {
        if (strcmp(earlier->text, text) == 0)
            return;
    }
    struct problem *problem = POOL_NEW(checkup->pool, struct problem);
    *problem = (struct problem){pool_string(checkup->pool, text), command};
    g_ptr_array_add(checkup->problems, problem);
}

void checkup_problem(struct checkup *checkup, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_problem(checkup, NULL, format, arguments);
    va_end(arguments);
}

void checkup_curable(struct checkup *checkup, const char *command, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_problem(checkup, command, format, arguments);
    va_end(arguments);
}

void checkup_rule(struct checkup *checkup, const char *name, const char *device)
{
    SCOPED_TEXT(item);
    item_write(&item,
               pool_printf(checkup->pool, "%s*", device)); /* drivers pad their names with spaces */
    g_string_append_printf(checkup->rules, "%s[%s]\ndevice = %s\n", checkup->rules->len ? "\n" : "",
                           name, text_string(&item));
}

struct probe_result checkup_probe(struct checkup *checkup, const char *const *words)
{
    g_autoptr(GPtrArray) command = g_ptr_array_new();
    for (char **word = checkup->launcher; word && *word; word++)
        g_ptr_array_add(command, *word);
    g_ptr_array_add(command, (char *)checkup->prober);
    do
        g_ptr_array_add(command, (char *)*words);
    while (*words++);
    return isolate_program(checkup->pool, checkup->timeout_seconds, (const char **)command->pdata);
}

const char *checkup_word(struct checkup *checkup, size_t number)
{
    return pool_printf(checkup->pool, "%zu", number);
}
