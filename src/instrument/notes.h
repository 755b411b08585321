// Tells the user what was not counted.
#pragma once

#include "instrument/harvest.h"
#include "model/counts.h"

void note_escapes(struct measurement *measurement, const struct session *session);
void note_survivors(struct measurement *measurement, const struct harvest *harvest);
