/* One offline page: the JSON report, and the script in page.js that draws it. */
#include "base/base.h"
#include "shimreport/render/views.h"

EMBED_TEXT(page_markup, "tools/shimreport/render/page.html");
EMBED_TEXT(page_script, "tools/shimreport/render/page.js");

/* A "<" occurs only inside strings, where its escape means the same and cannot end the element. */
static int write_without_markup(const char *json, size_t size, void *file)
{
    for (const char *end = json + size, *mark; json < end; json = mark + 1) {
        mark = memchr(json, '<', (size_t)(end - json));
        fwrite(json, 1, (size_t)((mark ? mark : end) - json), file);
        if (!mark)
            break;
        fputs("\\u003c", file);
    }
    return 0;
}

void render_html(const struct report *report, FILE *file)
{
    fprintf(file, "%s<script type=\"application/json\" id=\"report\">", page_markup);
    json_write_report(report, write_without_markup, file);
    fprintf(file, "</script>\n<script>\n%s</script>\n", page_script);
}
