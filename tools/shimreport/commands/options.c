#include "shimreport/commands/options.h"

#include "shimreport/render/terminal.h"

#include <string.h>

bool parse_options(GOptionContext *context, int *count, char ***arguments)
{
    g_autoptr(GError) error = NULL;
    bool is_parsed = g_option_context_parse(context, count, arguments, &error);
    g_option_context_free(context);
    if (!is_parsed)
        print_error("%s; see %s --help", error->message, g_get_prgname());
    if (is_parsed && *count > 1 && strcmp((*arguments)[1], "--") == 0) {
        --*count;
        ++*arguments;
    }
    (*arguments)[*count] = NULL;
    return is_parsed;
}
