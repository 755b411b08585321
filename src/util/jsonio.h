// rlprof's conventions on top of Jansson: null is "unknown", and any bytes can be saved as text.
#pragma once

#include <jansson.h>
#include <stdio.h>

// Reads a file that holds one JSON object; "-" is stdin. On failure returns NULL and sets *error to a message
// that names the file and the cause. The caller frees it, and adds the next step.
json_t *jsonio_load(const char *path, char **error);

// Indented, with a final newline.
void jsonio_write(const json_t *value, FILE *stream);

// null for NAN and infinity; an integer for a whole number.
json_t *jsonio_number(double number);
// NAN for anything but a number, NULL included.
double jsonio_number_value(const json_t *value);

// null for NULL. Bytes that are not UTF-8 become \xNN.
json_t *jsonio_string(const char *text);
