// Gives each of several runs the same standard input. A file is rewound. A pipe or socket is recorded as the
// runs read it, so one that never ends does no harm. A terminal or other device is left as it is.
#pragma once

struct replay;

// Returns NULL after a message, also if the command names another pipe, which only its first run could read.
struct replay *replay_open(char *const command[]);
void replay_close(struct replay *replay);

// Call these around each run. They return -1, after a message, if the run cannot have, or did not get, all of
// the input.
int replay_begin_run(struct replay *replay);
int replay_end_run(struct replay *replay);
