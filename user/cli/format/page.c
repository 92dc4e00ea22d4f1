// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <string.h>

#include "format/page.h"

static const char head[] =
	"<!DOCTYPE html>\n"
	"<html lang='en'><head><meta charset='utf-8'>\n"
	"<meta name='viewport' content='width=device-width, initial-scale=1'>\n"
	"<meta http-equiv='Content-Security-Policy'\n"
	" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
	"<style>\n"
	":root { color-scheme: light dark; --page: #fff; --ink: #1c2330; --dim: #5b6575;\n"
	" --rule: #e1e5eb; --card: #f4f6f9 }\n"
	"@media (prefers-color-scheme: dark) { :root { --page: #14181f; --ink: #e4e8ef;\n"
	" --dim: #9aa5b5; --rule: #2c333f; --card: #1d232d } }\n"
	".c0 { --c: #3b82d9 } .c1 { --c: #ec8424 } .c2 { --c: #2aa67c } .c3 { --c: #9d6bd6 }\n"
	".c4 { --c: #dd4257 } .c5 { --c: #c4a514 } .c6 { --c: #8792a2 } .c7 { --c: #22b3c7 }\n"
	"body { background: var(--page); color: var(--ink); max-width: 960px; margin: 0 auto;\n"
	" padding: 24px 20px 48px; font: 14px/1.45 system-ui, sans-serif }\n"
	"h1 { font-size: 24px; margin: 0 } h2 { font-size: 17px; margin: 28px 0 0 }\n"
	"h1, p, li { overflow-wrap: anywhere } p { margin: 2px 0 8px }\n"
	".dim, th, small { color: var(--dim) } small { display: block }\n"
	".verdict { font-size: 17px; margin: 12px 0 }\n"
	".note { background: var(--card); border-left: 3px solid #c4a514; padding: 8px 12px;\n"
	" margin-top: 8px }\n"
	".cards { display: flex; flex-wrap: wrap; gap: 10px; margin-bottom: 10px }\n"
	".cards div { flex: 1 1 150px; background: var(--card); border-radius: 8px;\n"
	" padding: 10px 14px } .cards b { display: block; font-size: 22px }\n"
	".key { margin-right: 16px; display: inline-block }\n"
	".key::before { content: ''; display: inline-block; width: 10px; height: 10px;\n"
	" margin-right: 6px; border-radius: 2px; background: var(--c) }\n"
	"table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }\n"
	"th, td { padding: 4px 8px; text-align: right; border-bottom: 1px solid var(--rule) }\n"
	"th:first-child, td:first-child { text-align: left; padding-left: 0 }\n"
	".bar { display: flex; width: 200px; height: 12px; margin-left: auto }\n"
	".bar i { background: var(--c) }\n"
	"svg { display: block; width: 100% } text { font-size: 12px; fill: var(--dim) }\n"
	".grid { stroke: var(--rule) } .fill { fill: var(--c) }\n"
	".line { fill: none; stroke: var(--c); stroke-width: 2; stroke-linejoin: round }\n"
	"</style>\n";

static void put_escaped(FILE *out, const char *raw)
{
	char *text __scoped = printable_text(raw);

	for (const char *at = text; *at; at++)
		if (strchr("<>&\"'", *at))
			fprintf(out, "&#%d;", *at);
		else
			fputc(*at, out);
}

void page_element(FILE *out, const char *tag, const char *format, ...)
{
	char *text __scoped = NULL;
	va_list args;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		must(NULL);
	va_end(args);
	fprintf(out, "<%s>", tag);
	put_escaped(out, text);
	fprintf(out, "</%.*s>\n", (int)strcspn(tag, " "), tag);
}

void page_begin(FILE *out, const char *title)
{
	fputs(head, out);
	page_element(out, "title", "%s - mutastat", title);
	fputs("</head><body>\n", out);
	page_element(out, "h1", "%s", title);
}

void page_end(FILE *out)
{
	fputs("</body></html>", out);
}

void page_section(FILE *out, const char *title, const char *explanation)
{
	page_element(out, "h2", "%s", title);
	page_element(out, "p class='dim'", "%s", explanation);
}

void page_key(FILE *out, enum colour colour, const char *name)
{
	char *tag __scoped = format_text("span class='key c%d'", colour);

	page_element(out, tag, "%s", name);
}

bool page_unavailable(FILE *out, json_object *report, const char *figure)
{
	json_object *reasons = get(report, "unavailable");

	if (get(reasons, figure))
		page_element(out, "p class='note'", "Unavailable: %s.", get_text(reasons, figure));
	return get(reasons, figure);
}

void page_cells(FILE *out, const char *tag, const char *const *cells)
{
	fputs("<tr>", out);
	for (; *cells; cells++)
		page_element(out, tag, "%s", *cells);
}
