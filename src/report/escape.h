// Writes users' text (symbols, arguments, region names) so that each format reads it as text. As in the
// terminal, control characters and bytes that are not UTF-8 become \xNN. NULL is written as no text.
#pragma once

#include <stdio.h>

// For the content of an XML, SVG or HTML element, or the value of a quoted attribute.
void put_xml(FILE *out, const char *text);

// One field, without its separator. Text that a spreadsheet would take for a formula gets a leading '.
void put_csv(FILE *out, const char *text);

// Within a Markdown paragraph or table cell. Names are safer as code, in which GitHub and GitLab make no
// links, mentions or emoji.
void put_markdown(FILE *out, const char *text);

// A Markdown code span, in a paragraph and in a table cell.
void put_markdown_code(FILE *out, const char *text);
void put_markdown_cell_code(FILE *out, const char *text);
