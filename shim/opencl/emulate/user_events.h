/*
 * Running commands in a stricter order than the program asked for cannot change a result. With user
 * events it can hang: a command that waits for one also holds up those behind it. The user is told
 * once both of these have happened, in either order.
 */
#pragma once

void user_events_note_made(void);
void user_events_note_stricter_order(void);
