/* Characters that look like the syntax of a rule, from web pages and East Asian keyboards. */
#pragma once

/* Puts plain ones in their place, except between double quotes. The line can only get shorter. */
void lookalikes_replace(char *line);
