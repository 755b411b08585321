// Moves running processes into the translator and out of it, for --delay and --duration. Call these with all
// signals blocked, from the thread that waits for the program.
#pragma once

#include "launch/process_tree.h"
#include "runtime/shared/session_file.h"

// A process that cannot be taken over safely is left as it is, and noted in the session as an escape.
void take_over_tree(const struct process_tree *tree, struct session *session, const void *runtime_image);

// Follows the processes that wait in exec_request_make() through their execs, and takes them over.
void take_over_execs(struct session *session, const void *runtime_image);

// Returns whether any process is still translated. Its slot is then still live.
bool hand_back_all(struct session *session);
