/* This process's settings. They are set at the first GPU call, and never change afterwards. */
#pragma once

#include "formats/settings.h"

extern struct settings settings;

/* Reads the environment, adding a line to `problems` for each mistake. */
void settings_load(struct text *problems);
