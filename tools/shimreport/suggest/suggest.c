#include "shimreport/suggest/suggest.h"

GPtrArray *suggestions_collect(struct report *report)
{
    struct suggestions suggestions = {report, pool_list(report->pool)};
#define SUGGESTER(name) suggest_##name(&suggestions);
#include "shimreport/suggest/suggesters.def"
#undef SUGGESTER
    return suggestions.list;
}

void suggestions_advise(struct report *report)
{
    GPtrArray *suggestions = suggestions_collect(report);
    FOR_EACH (struct suggestion, suggestion, suggestions) {
        struct finding *finding = suggestion->cures;
        if (!finding || suggestion->is_optional || suggestion->actions->len == 0 ||
            (finding->advice && strstr(finding->advice, "rules suggest")))
            continue;
        finding->advice =
            pool_printf(report->pool, "%s%sshimreport rules suggest prints a rule for this.",
                        finding->advice ? finding->advice : "", finding->advice ? " " : "");
    }
}
