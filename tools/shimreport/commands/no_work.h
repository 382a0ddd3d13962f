/* What shimreport adds, from the machine that it runs on, about a run that never reached a GPU. */
#pragma once

#include "shimreport/model.h"

/* The report on a command that left no trace. `status` is from waitpid(). */
struct report *no_work_report(char **command, int pid, int status);
/* Says on stderr why a run may have left no trace. */
void no_work_explain_no_trace(void);
/* If the run found no device and was on this machine, adds what doctor finds to its first finding.
 */
void no_work_ask_doctor(struct report *report);
/* What is known of a command that left no trace. `status` is its wait status. */
struct process *process_of_command(struct pool *pool, char **command, int pid, int status);
