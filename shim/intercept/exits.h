/* Tells a process that leaves by _exit(), as a multiprocessing worker does, from one that dies. */
#pragma once

/* Covers the program and the libraries that it was linked with, and the children that it forks. */
void exits_watch(void);
