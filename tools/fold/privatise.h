/* Declarations in the scopes that barriers cut into regions. */
#pragma once

#include "fold/regions.h"

void privatise_declaration(struct folding *folding, struct node *statement);
/* Gives each item its own copy of the parameters that a kernel changes. */
void privatise_parameters(struct folding *folding, const struct node *kernel);
