// Tells the user what was not counted, or may mislead.
#pragma once

#include "instrument/harvest.h"
#include "model/counts.h"

void note_unwritten_memory(struct measurement *measurement, double bytes);
void note_escapes(struct measurement *measurement, const struct session *session);
void note_survivors(struct measurement *measurement, const struct harvest *harvest);
