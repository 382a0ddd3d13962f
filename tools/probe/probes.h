/* The probes of gpushim-probe. Each takes the words after its name, and sends its results. */
#pragma once

#include "common/probe.h"

#include <stdlib.h>

void probe_system(char **words);
void probe_account(char **words);
void probe_library(char **words);
void probe_driver(char **words);
void probe_cuda(char **words);
void probe_gpu(char **words);
void probe_extension(char **words);
void probe_group_sizes(char **words);

static inline unsigned number_in(const char *word)
{
    return (unsigned)strtoul(word, NULL, 10);
}
