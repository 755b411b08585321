// Finds spin loops that have no `pause` instruction. Such a loop changes no register and no memory from one
// iteration to the next, so only another thread or the clock can end it. Its count of instructions measures a
// wait, and differs in every run.
#pragma once

#include "replay/excerpt.h"

// Marks the steps that spin. Call it after caches_follow().
void spinning_find(struct excerpt *excerpt);
