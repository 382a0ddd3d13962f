/* The one wrapper for every extension function that api.def does not have. */
#pragma once

#include "intercept/any_arguments.h"

word unlisted_forward(double ticket, ANY_PARAMETERS);
