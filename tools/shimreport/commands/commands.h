/* The subcommands, and what they share. */
#pragma once

#include "rules/sections.h"
#include "shimreport/model.h"

enum exit_status {
    STATUS_FINE,
    STATUS_FINDING,
    STATUS_TROUBLE, /* bad usage, or input that cannot be read */
};

/* Each gets the arguments from its own name on. */
int command_report(int count, char **arguments);
int command_run(int count, char **arguments);
int command_rules(int count, char **arguments);
int command_watch(int count, char **arguments);
int command_diff(int count, char **arguments);
int command_calls(int count, char **arguments);
int command_doctor(int count, char **arguments);
int command_fold(int count, char **arguments);
int command_archs(int count, char **arguments);

/* Takes the options out of the arguments, and frees the context. Complains if it returns false. */
bool parse_options(GOptionContext *context, int *count, char ***arguments);
/* The list of subcommands, for --help. To be freed with g_free(). */
char *describe_commands(void);
