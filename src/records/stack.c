#include "records/stack.h"

#include <stdlib.h>
#include <string.h>

#include "records/tail_calls.h"
#include "util/util.h"

// A thread's starter may have a starter of its own.
enum { MOST_STARTERS = 4, MOST_STEPS = 1024 };

// A path taken apart. Both lists have the innermost first.
struct steps {
	const struct path *calls[MOST_STEPS];
	size_t call_count;
	uint32_t script, starter;
};

static void push(struct stack *stack, const struct frame *frame)
{
	if (stack->count == stack->capacity) {
		stack->capacity = 2 * stack->capacity + 16;
		stack->items = xreallocarray(stack->items, stack->capacity, sizeof(struct frame *));
	}
	stack->items[stack->count++] = frame;
}

static void push_list(struct stack *stack, const struct frame_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		push(stack, &list->items[i]);
}

static void push_range(struct stack *stack, const struct stack *from, size_t first)
{
	for (size_t i = first; i < from->count; i++)
		push(stack, from->items[i]);
}

static void take_apart(struct steps *steps, const struct call_paths *paths, uint32_t number)
{
	steps->call_count = 0;
	steps->script = steps->starter = NO_PATH;
	for (; number != NO_PATH && steps->call_count < MOST_STEPS; number = paths->items[number].parent) {
		const struct path *path = &paths->items[number];
		if (path->step == PATH_SCRIPT)
			steps->script = path->other;
		else if (path->step == PATH_STARTER)
			steps->starter = path->other;
		else
			steps->calls[steps->call_count++] = path;
	}
}

static void push_native(struct stack *stack, struct frames *frames, const struct steps *steps,
			struct code_address leaf)
{
	for (size_t i = steps->call_count; i-- > 0;) {
		const struct path *step = steps->calls[i];
		if (step->step != PATH_CALL)
			continue;
		push_list(stack, frames_of_step(frames, step));
		uint32_t reached = i > 0 ? steps->calls[i - 1]->call.function : leaf.function;
		const struct tail_calls *tail =
			tail_calls_between(&frames->tail_calls, frames->code, step->callee, reached);
		for (int j = 0; j < tail->count; j++)
			push_list(stack, frames_at(frames, tail->jumps[j]));
	}
	if (leaf.function != NO_FUNCTION)
		push_list(stack, frames_at(frames, leaf));
}

static bool is_interpreter(const struct frame *frame)
{
	return frame->owner && frame->owner->is_interpreter;
}

// Returns the index after the innermost frame that runs Python code. Where no frame is known for that, any of
// the interpreter's will do.
static size_t end_of_script(const struct stack *stack)
{
	for (size_t end = stack->count; end > 0; end--)
		if (strcmp(stack->items[end - 1]->routine->name, "_PyEval_EvalFrameDefault") == 0)
			return end;
	size_t end = stack->count;
	while (end > 0 && !is_interpreter(stack->items[end - 1]))
		end--;
	return end;
}

// The script's frames take the place of the native ones up to there, but for those of the user's own code.
static void put_in_script(struct stack *stack, struct frames *frames, uint32_t script)
{
	struct stack native = *stack;
	*stack = (struct stack){0};
	size_t inner = end_of_script(&native);
	for (size_t i = 0; i < inner && i < native.count; i++)
		if (native.items[i]->is_own)
			push(stack, native.items[i]);
	struct steps lines;
	take_apart(&lines, frames->paths, script);
	for (size_t i = lines.call_count; i-- > 0;)
		if (lines.calls[i]->step == PATH_SCRIPT_LINE)
			push_list(stack, frames_of_step(frames, lines.calls[i]));
	for (size_t i = inner > 0 ? inner - 1 : 0; i < native.count; i++)
		if (!is_interpreter(native.items[i]) || i == native.count - 1)
			push(stack, native.items[i]);
	free(native.items);
}

// The C and C++ libraries start every thread, and say nothing of its purpose.
static bool starts_threads(const struct frame *frame)
{
	static const char *const names[] = {"libc.so",   "libc-2", "libpthread",
					    "libstdc++", "libc++", "ld-musl"};
	for (size_t i = 0; frame->owner && i < ARRAY_LENGTH(names); i++)
		if (strncmp(basename(frame->owner->module.path), names[i], strlen(names[i])) == 0)
			return true;
	return false;
}

// Returns the index of the first frame in this library, or the count of frames.
static size_t find_library(const struct stack *stack, const struct code_module *owner)
{
	size_t index = 0;
	while (index < stack->count && stack->items[index]->owner != owner)
		index++;
	return index;
}

// A thread works for its starter if it runs the body of an OpenMP construct, or no code of the user's at all.
static bool is_worker(struct frames *frames, const struct stack *stack)
{
	for (size_t i = 0; i < stack->count; i++) {
		const struct frame *frame = stack->items[i];
		if (frame->is_outlined)
			return true;
		if (frame->is_own ||
		    (!frame->file && frame->routine->is_programs_own && !is_interpreter(frame) &&
		     own_code_may_be_in(&frames->own, frame->owner->module.path)))
			return false;
	}
	return true;
}

// A library's pool of threads also works for a starter that is in that library. The starter's calls count up
// to there, since it then does a share of the work like any other.
static void go_on_from_starter(struct stack *stack, struct frames *frames, struct stack *starter)
{
	size_t root = 0;
	while (root < stack->count && starts_threads(stack->items[root]))
		root++;
	const struct code_module *pool = root < stack->count ? stack->items[root]->owner : NULL;
	size_t entry = pool && !pool->is_program && !pool->is_interpreter ? find_library(starter, pool)
									  : starter->count;
	if (entry < starter->count)
		starter->count = entry + 1;
	else if (!is_worker(frames, stack))
		return;
	push_range(starter, stack, root);
	stack->count = 0;
	push_range(stack, starter, 0);
}

// NOLINTNEXTLINE(misc-no-recursion): MOST_STARTERS bounds it
static void resolve(struct stack *stack, struct frames *frames, uint32_t path, struct code_address leaf,
		    int depth)
{
	struct steps steps;
	take_apart(&steps, frames->paths, path);
	stack->count = 0;
	push_native(stack, frames, &steps, leaf);
	if (steps.script != NO_PATH)
		put_in_script(stack, frames, steps.script);
	if (steps.starter == NO_PATH || depth == MOST_STARTERS)
		return;
	struct stack starter = {0};
	resolve(&starter, frames, steps.starter, (struct code_address){NO_FUNCTION, 0}, depth + 1);
	go_on_from_starter(stack, frames, &starter);
	free(starter.items);
}

void stack_resolve(struct stack *stack, struct frames *frames, uint32_t path, struct code_address leaf)
{
	resolve(stack, frames, path, leaf, 0);
}

const struct frame *stack_own_line(const struct stack *stack)
{
	for (size_t i = stack->count; i-- > 0;)
		if (stack->items[i]->is_own)
			return stack->items[i];
	return NULL;
}

const struct frame *path_own_line(struct frames *frames, uint32_t path)
{
	struct stack stack = {0};
	stack_resolve(&stack, frames, path, (struct code_address){NO_FUNCTION, 0});
	const struct frame *line = stack_own_line(&stack);
	free(stack.items);
	return line;
}
