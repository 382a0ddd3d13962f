/* The other files of this installation. */
#pragma once

/* The path of a program beside shimreport, or in its prefix's libexec. NULL if there is none. To be
 * freed with g_free(). */
char *installed_tool(const char *name);
