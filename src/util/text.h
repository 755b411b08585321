// Makes users' text (arguments, paths, symbols) safe to show and to save. The caller frees each result.
#pragma once

// Valid UTF-8, as JSON needs: each stray byte becomes \xNN.
char *text_valid_utf8(const char *text);

// One line that a terminal will not act on: control characters and direction overrides become \xNN too.
char *text_printable(const char *text);

// A printable command line, quoted as for a shell. `words` ends with NULL.
char *text_command_line(char *const words[]);
