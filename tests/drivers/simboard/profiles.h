/*
 * How a simulated board answers and refuses. $SIMBOARD names a profile and may change any of its
 * switches, as in "coral,limit=224,units=4". In place of the name it may have the path of a file
 * that holds what shimreport doctor printed on a board.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* When a driver compiles. */
enum compiler_stage {
    STAGE_BUILD = 1,
    STAGE_KERNEL,
    STAGE_LAUNCH,
};

/* Which programs a faulty compiler gets wrong. */
enum miscompiled {
    MISCOMPILES_VARIANTS = 1, /* those whose source has the word gpushim */
    MISCOMPILES_ALL,
};

struct profile {
    const char *name;
    const char *device; /* NULL keeps PoCL's own answers and features, but for the group limits */
    const char *vendor;
    const char *driver;
    size_t items[3];
    size_t kernel_limits[3]; /* a hash of the kernel's name picks one */
    int too_large;           /* the code for a group over the kernel's limit */
#define SWITCH(name) size_t name;
#include "drivers/simboard/switches.def"
#undef SWITCH
};

extern struct profile board;

void choose_board(void);

/* switches.c: applies NAME=NUMBER. False if there is no such switch. */
bool set_switch(const char *word);
/* measured.c: takes the first profile in a report of shimreport doctor. */
void load_measured_board(const char *path);
