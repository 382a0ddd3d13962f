#include "intercept/start.h"

#include "intercept/exits.h"
#include "intercept/imports.h"
#include "ledger/released.h"
#include "ledger/sites.h"
#include "policy/active_rules.h"
#include "policy/containment.h"
#include "runtime/fork.h"
#include "runtime/host.h"
#include "runtime/log.h"
#include "runtime/modules.h"
#include "runtime/settings.h"
#include "runtime/trace_writer.h"

/* A child starts a trace of its own, so what refers to the parent's must go. */
static void start_afresh_in_child(void)
{
    modules_epoch++;
    imports_expect_new();
    released_forget_all();
    sites_forget();
}

static void start(void)
{
    SCOPED_TEXT(problems);
    settings_load(&problems);
    rules_activate(&problems);
    log_start();
    log_lines(text_string(&problems));
    trace_header();
    containment_start();
    exits_watch();
    fork_on_child(start_afresh_in_child);
}

void start_once(void)
{
    fork_catch_up();
    RUN_ONCE(start);
}
