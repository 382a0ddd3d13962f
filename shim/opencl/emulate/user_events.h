/*
 * Running commands in a stricter order than the program asked for cannot change a result. With user
 * events it can hang: a command that waits for one also holds up those behind it. The user is told
 * once both of these have happened, in either order.
 */
#pragma once

#include "base/base.h"

void user_events_note_made(void);
void user_events_note_set(void);
void user_events_note_stricter_order(void);
/* Whether any is still to be set. Until then, a wait of the shim's own may never end. */
bool user_events_are_unset(void);
