// The words for a cause, in every report. `evidence` may be NULL.
#pragma once

#include "model/point.h"
#include "words/figure.h"

enum { CAUSE_TITLE_COLUMNS = 14 };
// Lines that are fetched only to be overwritten get a mention from this share of the traffic on.
#define NOTABLE_STORE_FILLS 0.15

// For tables: "DRAM latency", "false sharing".
struct figure cause_title(enum cause cause, const struct evidence *evidence);
// The point's causes, or none if the model gives it far more time than it took.
struct cause_list believed_causes(const struct point *point);
enum bound bound_of_cause(enum cause cause);
// The largest of the causes that lead to the point's bound, or CAUSE_COUNT if there is none.
enum cause leading_cause(const struct point *point);
// Whether several limits of memory or of the core are about as tight, so that lifting one saves little.
bool has_tied_limits(const struct point *point);
// To follow "limited by": "mispredicted branches".
struct figure cause_phrase(enum cause cause, const struct evidence *evidence);

// Appends what was seen, as a sentence without its subject and its full stop: "waits on chained additions,
// 3 cycles an iteration". It may hold the user's text.
void cause_describe(char **text, enum cause cause, const struct evidence *evidence);

// Takes the evidence of mispredicted branches.
bool is_indirect_branch(const struct evidence *evidence);

// "dot.c:16", or NULL if the source is unknown. The caller frees it.
char *evidence_place(const struct evidence *evidence);

// Appends a sentence if the modelled time is over 30% from the measured one, and returns whether it did.
// `whose` is "the" or "this code's".
bool describe_unexplained(char **text, const struct counts *counts, const char *whose);
