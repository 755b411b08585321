// Gives each of several runs the same standard input. A file is rewound. A pipe or socket is recorded as the
// runs read it, so one that never ends does no harm. A terminal or other device is left as it is.
#pragma once

struct input_replay;

// Returns NULL after a message, also if the command names another pipe, which only its first run could read.
struct input_replay *input_replay_open(char *const command[]);
void input_replay_close(struct input_replay *replay);

// Call these around each run. They return -1, after a message, if the run cannot have, or did not get, all of
// the input.
int input_replay_begin_run(struct input_replay *replay);
int input_replay_end_run(struct input_replay *replay);
