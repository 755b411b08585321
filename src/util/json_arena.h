// For a tree that is parsed, copied out and dropped. Allocating and freeing its many small values one by one
// would take a third of the time.
#pragma once

// Between these calls, all that Jansson allocates on this thread comes from a few large blocks. The second
// gives them up, so no value made in between may be used after it, and none needs json_decref().
void json_arena_begin(void);
void json_arena_end(void);
