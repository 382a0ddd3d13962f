/* The subcommands, and what they share. */
#pragma once

#include "rules/sections.h"
#include "shimreport/commands/options.h"
#include "shimreport/model.h"

enum exit_status {
    STATUS_FINE,
    STATUS_FINDING,
    STATUS_TROUBLE,          /* bad usage, or input that cannot be read */
    STATUS_CANNOT_RUN = 126, /* these two are about a command, as in a shell */
    STATUS_NOT_FOUND = 127,
};

/* What runs when no subcommand is named. `commands` is the list of the others, for --help. */
int command_report(int count, char **arguments, const char *commands);

/* Each gets the arguments from its own name on. */
int command_run(int count, char **arguments);
int command_rules(int count, char **arguments);
int command_watch(int count, char **arguments);
int command_diff(int count, char **arguments);
int command_calls(int count, char **arguments);
int command_doctor(int count, char **arguments);
int command_fold(int count, char **arguments);
int command_replay(int count, char **arguments);
int command_verify(int count, char **arguments);
int command_archs(int count, char **arguments);
