/* Calls to functions whose effects the shim does not know. A run that makes one is not seen whole.
 */
#pragma once

#include "stack/origin.h"

void unfollowed_record(struct origin *origin);
