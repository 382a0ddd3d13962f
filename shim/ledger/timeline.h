/* Samples of the totals and of the process's memory, taken as the program works. No thread. */
#pragma once

/* Notes that something was made or launched, and takes a sample if one is due. */
void timeline_note_work(void);
