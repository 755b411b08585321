// The frame of the page, which holds the sections and the plots.
#include "page/page.h"

#include <stdlib.h>
#include <string.h>

#include "page/plots.h"
#include "page/section.h"
#include "report/escape.h"
#include "report/machine.h"
#include "util/util.h"

// assets.S holds the style sheets and the scripts.
extern const char page_style[], page_script[];

static void add_section(struct page *page, struct page_section section)
{
	page->sections = xgrow(page->sections, page->count, sizeof(*page->sections));
	page->sections[page->count++] = section;
}

static char *written(void (*put)(const struct section *), struct section section)
{
	char *html;
	size_t size;
	section.out = xopen_memstream(&html, &size);
	put(&section);
	fclose(section.out);
	return html;
}

void page_add_result(struct page *page, const struct result *result, const struct subjects *subjects)
{
	struct result focused = result_focus(result);
	struct section section = {.result = result,
				  .index = subjects->count - 1,
				  .subject = &subjects->items[subjects->count - 1],
				  .summary = summary_of(result),
				  .findings = findings_of(&focused),
				  .sources = sources_read(result, page->omits_source)};
	add_section(page,
		    (struct page_section){written(put_overview, section), written(put_tables, section)});
	sources_release(&section.sources);
	free(section.findings.items);
	summary_release(&section.summary);
}

void page_add_machine(struct page *page, const struct machine_file *machine)
{
	char *text, *html;
	size_t size;
	FILE *out = xopen_memstream(&text, &size);
	report_machine_file(out, machine);
	fclose(out);

	out = xopen_memstream(&html, &size);
	fputs("<pre class=\"card\" tabindex=\"0\">", out);
	for (char *rest = text; rest; fputc('\n', out))
		put_xml(out, strsep(&rest, "\n"));
	fputs("</pre>\n", out);
	fclose(out);
	free(text);
	add_section(page, (struct page_section){xstrdup(""), html});
}

// In a comparison, the latest result is the one that the user has in hand.
static size_t first_shown(const struct subjects *subjects)
{
	size_t shown = subjects->count - 1;
	while (shown > 0 && !subjects->items[shown].program)
		shown--;
	return shown;
}

static void put_head(FILE *out, const char *title)
{
	fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
	      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
	      "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n",
	      out);
	put_element(out, "title", title);
	fprintf(out, "<style>\n%s</style>\n</head>\n", page_style);
}

static void put_header(FILE *out, const struct subjects *subjects, const char *title)
{
	fputs("<header>\n<span class=\"brand\">rlprof</span>", out);
	put_element(out, "h1", title);
	fputs("<button id=\"theme\">Light or dark</button>\n", out);
	if (subjects->count > 1) {
		fputs("<fieldset class=\"switch\" id=\"results\"><legend>Show</legend>\n", out);
		for (size_t i = 0; i < subjects->count; i++)
			put_choice(out, "result", i, i == first_shown(subjects), subjects->items[i].name);
		fputs("</fieldset>\n", out);
	}
	fputs("</header>\n", out);
}

static void put_section(FILE *out, const char *class, size_t index, bool is_shown, const char *html)
{
	fprintf(out, "<section class=\"%s\" data-result=\"%zu\"%s>\n%s</section>\n", class, index,
		is_shown ? "" : " hidden", html);
}

void page_write(FILE *out, const struct page *page, const struct subjects *subjects)
{
	char *title = subjects_title(subjects);
	size_t shown = first_shown(subjects);
	put_head(out, title);
	fputs("<body>\n", out);
	put_header(out, subjects, title);
	fputs("<main>\n", out);
	for (size_t i = 0; i < page->count; i++)
		put_section(out, "overview", i, i == shown, page->sections[i].overview);
	fputs("<div class=\"explorer\">\n", out);
	put_plots(out, subjects);
	for (size_t i = 0; i < page->count; i++)
		put_section(out, "tables", i, i == shown, page->sections[i].tables);
	fputs("</div>\n</main>\n<div id=\"tooltip\" role=\"tooltip\" hidden></div>\n", out);
	fprintf(out, "<script>\n%s</script>\n</body>\n</html>\n", page_script);
	free(title);
}

void page_release(struct page *page)
{
	for (size_t i = 0; i < page->count; i++) {
		free(page->sections[i].overview);
		free(page->sections[i].tables);
	}
	free(page->sections);
	*page = (struct page){0};
}
