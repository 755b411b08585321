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

// A machine's section has no result, summary or sources.
static struct section open_section(FILE *out, const struct subjects *subjects, size_t index,
				   bool omits_source)
{
	struct section section = {out, subjects->items[index].result, &subjects->items[index],
				  .index = index};
	if (!section.result)
		return section;
	struct result focused = result_focus(section.result);
	section.summary = summary_of(section.result);
	section.bottlenecks = bottlenecks_of(&focused);
	section.sources = sources_read(section.result, omits_source);
	return section;
}

static void release_section(struct section *section)
{
	sources_release(&section->sources);
	free(section->bottlenecks.items);
	summary_release(&section->summary);
}

static void put_machine(const struct section *section)
{
	char *text;
	size_t size;
	FILE *stream = xopen_memstream(&text, &size);
	report_machine_file(stream, &section->subject->machine);
	fclose(stream);
	fputs("<pre class=\"card\" tabindex=\"0\">", section->out);
	for (char *rest = text; rest; fputc('\n', section->out))
		put_xml(section->out, strsep(&rest, "\n"));
	fputs("</pre>\n", section->out);
	free(text);
}

// In a comparison, the latest result is the one that the user has in hand.
static size_t first_shown(const struct subjects *subjects)
{
	size_t shown = subjects->count - 1;
	while (shown > 0 && !subjects->items[shown].result)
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

// `put` may be NULL.
static void put_section(const struct section *section, const char *class, size_t shown,
			void (*put)(const struct section *))
{
	fprintf(section->out, "<section class=\"%s\" data-result=\"%zu\"%s>\n", class, section->index,
		section->index == shown ? "" : " hidden");
	if (put)
		put(section);
	fputs("</section>\n", section->out);
}

void page_write(FILE *out, const struct subjects *subjects, bool omits_source)
{
	struct section *sections = xcalloc(subjects->count, sizeof(*sections));
	char *title = subjects_title(subjects);
	size_t shown = first_shown(subjects);
	put_head(out, title);
	fputs("<body>\n", out);
	put_header(out, subjects, title);
	fputs("<main>\n", out);
	for (size_t i = 0; i < subjects->count; i++) {
		sections[i] = open_section(out, subjects, i, omits_source);
		put_section(&sections[i], "overview", shown, sections[i].result ? put_overview : NULL);
	}
	fputs("<div class=\"explorer\">\n", out);
	put_plots(out, subjects);
	for (size_t i = 0; i < subjects->count; i++) {
		put_section(&sections[i], "tables", shown, sections[i].result ? put_tables : put_machine);
		release_section(&sections[i]);
	}
	fputs("</div>\n</main>\n<div id=\"tooltip\" role=\"tooltip\" hidden></div>\n", out);
	fprintf(out, "<script>\n%s</script>\n</body>\n</html>\n", page_script);
	free(title);
	free(sections);
}
