/* The things worth telling the reader first, each with its evidence and what to do. */
#pragma once

#include "shimreport/model.h"

/* Among equal severities, the earlier added comes first. */
struct finding *finding_add(struct report *report, const char *type, enum severity severity,
                            const char *title, const char *advice);
void finding_cite(struct report *report, struct finding *finding, const struct stack *stack,
                  const char *text);
/* Lists something that is only a result of the finding, and so is no finding of its own. */
void finding_add_consequence(struct report *report, struct finding *finding,
                             const struct stack *stack, const char *text);
/* The same for something that came after it, and may not be its result. */
void finding_add_sequel(struct report *report, struct finding *finding, const struct stack *stack,
                        const char *text);
/* Moves it ahead of all others of its severity. */
void finding_put_first(struct report *report, struct finding *finding);

/* The first fault so far that could have made a program stop, or NULL. */
struct finding *findings_first_cause(const struct report *report);
/* The first finding whose evidence has this stack, or NULL. */
struct finding *findings_citing(const struct report *report, const struct stack *stack);
