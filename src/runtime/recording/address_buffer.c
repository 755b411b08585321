#include "runtime/recording/address_buffer.h"

#include "runtime/base/base.h"
#include "runtime/process/process.h"
#include "runtime/process/thread.h"

// The entries are written through the same L1 as the program's data, so the buffer is drained before it fills
// much of that.
enum { MOST_ROOM = 16 << 10, LEAST_ROOM = sizeof(uint64_t) };
// Threads that share a last cache must take turns in its model many times while they fill it.
enum { TURNS_PER_FILL = 16, MOST_TURNS_ALONE = 64 };
// The last cache is so much larger than L1 that its streams may take turns this much less often.
enum { LAST_CHUNK_FACTOR = 32 };
// CPUs write whole lines of a string this long without fetching them.
enum { LONG_STRING_BYTES = 2048 };

// Which block accessed a range of bytes, and how.
struct access_source {
	struct cache_model *model;
	uint64_t base;
	enum line_use use;
	uint32_t block;
};

// A local copy of a line sample's figures, which the compiler can keep in registers.
struct sample_filter {
	const struct line_sample *sample;
	uint64_t group_bytes;
};

static struct sample_filter filter_of(const struct cache_model *model)
{
	return (struct sample_filter){model->sample, group_bytes(model->sample)};
}

static __attribute__((noinline)) void simulate_range(const struct access_source *source, uint64_t start,
						     uint64_t bytes)
{
	struct sample_filter filter = filter_of(source->model);
	uint64_t first_line = align_down(start, LINE_BYTES), span = start - first_line + bytes;
	uint64_t group = align_down(start, filter.group_bytes);
	for (uint64_t offset = 0, end = start - group + bytes; offset < end; offset += filter.group_bytes) {
		uint64_t line = sampled_line(filter.sample, group + offset);
		if (line - first_line < span)
			cache_model_access(source->model, line, source->base, source->use, source->block);
	}
}

// Most of the cost of draining is here: nearly every short range lies in one group, and misses its sampled
// line.
static inline bool may_meet_sample(struct sample_filter filter, uint64_t start, uint64_t bytes)
{
	uint64_t group = align_down(start, filter.group_bytes);
	uint64_t last_byte = sampled_line(filter.sample, group) + LINE_BYTES - 1;
	return last_byte - start < bytes + LINE_BYTES - 1 || start - group + bytes > filter.group_bytes;
}

// `count` spans of memory, each `stride` bytes after the one before.
struct spans {
	uint64_t start, stride, bytes, count;
};

static void simulate_each_span(const struct access_source *source, struct spans spans)
{
	struct sample_filter filter = filter_of(source->model);
	for (uint64_t i = 0, start = spans.start; i < spans.count; i++, start += spans.stride)
		if (may_meet_sample(filter, start, spans.bytes))
			simulate_range(source, start, spans.bytes);
}

// Where a group holds several spans, it is quicker to ask whether its sampled line is in one. They must
// ascend.
static void simulate_each_group(const struct access_source *source, struct spans spans)
{
	struct sample_filter filter = filter_of(source->model);
	uint64_t reach = spans.stride * (spans.count - 1) + spans.bytes + LINE_BYTES - 1;
	uint64_t group = align_down(spans.start, filter.group_bytes);
	for (uint64_t offset = 0; offset < spans.start - group + reach; offset += filter.group_bytes) {
		uint64_t line = sampled_line(filter.sample, group + offset);
		uint64_t last_byte = line + LINE_BYTES - 1 - spans.start;
		if (last_byte < reach && last_byte % spans.stride < spans.bytes + LINE_BYTES - 1)
			cache_model_access(source->model, line, source->base, source->use, source->block);
	}
}

static void simulate_spans(struct cache_model *model, const struct stream *stream, struct spans spans)
{
	struct access_source source = {model, 0, stream->use, stream->block};
	uint64_t distance = MIN(spans.stride, -spans.stride), extent = distance * (spans.count - 1);
	uint64_t lowest = spans.stride == distance ? spans.start : spans.start - extent;
	if (distance < spans.bytes + LINE_BYTES)
		simulate_range(&source, lowest, extent + spans.bytes);
	else if (2 * distance <= group_bytes(model->sample))
		simulate_each_group(&source, (struct spans){lowest, distance, spans.bytes, spans.count});
	else
		simulate_each_span(&source, spans);
}

static inline uint64_t term_value(struct term term, const uint64_t *inputs)
{
	return inputs[term.input] * (int64_t)term.factor;
}

static inline uint64_t first_address(const struct stream *stream, const uint64_t *inputs)
{
	return stream->address + term_value(stream->address_terms[0], inputs) +
	       term_value(stream->address_terms[1], inputs) + term_value(stream->address_terms[2], inputs);
}

static void simulate_iterations(struct cache_model *model, const struct stream *stream,
				const uint64_t *inputs, uint64_t first, uint64_t count)
{
	uint64_t stride = stream->stride + term_value(stream->stride_term, inputs);
	uint64_t start = first_address(stream, inputs) + first * stride;
	simulate_spans(model, stream, (struct spans){start, stride, stream->bytes, count});
}

// The streams take turns in short chunks, as they do in the program.
static __attribute__((noinline)) void drain_long_visit(struct cache_model *model,
						       const struct loop_plan *plan, const uint64_t *inputs,
						       uint64_t iterations, uint32_t extra_steps,
						       uint64_t chunk)
{
	const struct stream *end = plan->streams + plan->stream_count;
	uint64_t first = 0;
	for (; iterations - first > chunk; first += chunk)
		for (const struct stream *stream = plan->streams; stream < end; stream++)
			simulate_iterations(model, stream, inputs, first, chunk);
	for (const struct stream *stream = plan->streams; stream < end; stream++) {
		uint64_t count = iterations - first + (stream->step < extra_steps);
		if (count)
			simulate_iterations(model, stream, inputs, first, count);
	}
}

static inline void drain_short_visit(struct cache_model *model, struct sample_filter filter,
				     const struct loop_plan *plan, const uint64_t *inputs,
				     uint64_t iterations)
{
	for (const struct stream *stream = plan->streams, *end = stream + plan->stream_count; stream < end;
	     stream++) {
		uint64_t start = first_address(stream, inputs),
			 bytes = stream->stride * (iterations - 1) + stream->bytes;
		if (may_meet_sample(filter, start, bytes))
			simulate_range(&(struct access_source){model, 0, stream->use, stream->block}, start,
				       bytes);
	}
}

static inline const struct loop_entry *entry_after(const struct loop_plan *plan,
						   const struct loop_entry *entry)
{
	return (const struct loop_entry *)(entry->inputs + plan->input_count);
}

static inline uint64_t iterations_of(const struct loop_entry *entry)
{
	return entry->last_count - entry->first_count;
}

// The rows of a sparse matrix, for one, are short visits that each go on where the last one stopped.
static inline bool continues(const struct loop_plan *plan, const struct loop_entry *first,
			     const struct loop_entry *later)
{
	uint64_t iterations = later->first_count - first->first_count;
	for (int i = 0; i < plan->input_count; i++)
		if (later->inputs[i] != first->inputs[i] + iterations * plan->inputs[i].step)
			return false;
	return true;
}

// The rows of a grid are visits of one length, each as far from the one before as the second is from the
// first.
static inline bool is_row_of_grid(const struct loop_plan *plan, const struct loop_entry *first,
				  const struct loop_entry *later, uint64_t row)
{
	const struct loop_entry *second = entry_after(plan, first);
	if (later->site != first->site || later->extra_steps || iterations_of(later) != iterations_of(first))
		return false;
	for (int i = 0; i < plan->input_count; i++)
		if (later->inputs[i] != first->inputs[i] + row * (second->inputs[i] - first->inputs[i]))
			return false;
	return true;
}

// Visits of one loop that follow each other in the buffer.
struct visits {
	const struct loop_entry *first, *last;
	uint64_t count;
};

static inline struct visits continuing_visits(const struct loop_plan *plan, const struct loop_entry *first,
					      const void *end)
{
	struct visits visits = {first, first, 1};
	for (const struct loop_entry *next = entry_after(plan, first);
	     (const void *)next < end && next->site == first->site && !visits.last->extra_steps &&
	     continues(plan, first, next);
	     next = entry_after(plan, next))
		visits = (struct visits){first, next, visits.count + 1};
	return visits;
}

// They have `chunk` iterations in all at most.
static inline struct visits rows_of_grid(const struct loop_plan *plan, const struct loop_entry *first,
					 const void *end, uint64_t chunk)
{
	struct visits rows = {first, first, 1};
	for (const struct loop_entry *next = entry_after(plan, first);
	     (const void *)next < end && (rows.count + 1) * iterations_of(first) <= chunk &&
	     is_row_of_grid(plan, first, next, rows.count);
	     next = entry_after(plan, next))
		rows = (struct visits){first, next, rows.count + 1};
	return rows;
}

static __attribute__((noinline)) void drain_rows(struct cache_model *model, const struct loop_plan *plan,
						 struct visits rows)
{
	const struct loop_entry *second = entry_after(plan, rows.first);
	for (const struct stream *stream = plan->streams; stream < plan->streams + plan->stream_count;
	     stream++) {
		uint64_t start = first_address(stream, rows.first->inputs);
		uint64_t bytes = stream->stride * (iterations_of(rows.first) - 1) + stream->bytes;
		simulate_spans(model, stream,
			       (struct spans){start, first_address(stream, second->inputs) - start, bytes,
					      rows.count});
	}
}

// Takes the visit at `first`, and as many after it as can be simulated together with it.
static inline struct visits drain_visits(struct cache_model *model, const struct loop_plan *plan,
					 const struct loop_entry *first, const void *end)
{
	uint64_t chunk = plan->chunk_iterations * (model->simulates_near ? 1 : LAST_CHUNK_FACTOR);
	struct visits visits =
		plan->is_contiguous ? continuing_visits(plan, first, end) : (struct visits){first, first, 1};
	uint64_t iterations = visits.last->last_count - first->first_count;
	if (!plan->is_contiguous || iterations - 1 >= chunk || visits.last->extra_steps) {
		drain_long_visit(model, plan, first->inputs, iterations, visits.last->extra_steps, chunk);
		return visits;
	}
	struct visits rows = visits.count == 1 ? rows_of_grid(plan, first, end, chunk) : visits;
	if (rows.count > visits.count) {
		drain_rows(model, plan, rows);
		return rows;
	}
	drain_short_visit(model, filter_of(model), plan, first->inputs, iterations);
	return visits;
}

// Takes the entries of one loop that follow each other, up to `end`. Returns where they stop.
static __attribute__((noinline)) const void *drain_loop(struct thread *thread, const struct loop_entry *next,
							const void *end)
{
	uint32_t site = next->site;
	const struct loop_plan *plan = arena_object(site - ENTRY_LOOP);
	uint64_t count = 0;
	while ((const void *)next < end && next->site == site) {
		struct visits visits = drain_visits(&thread->buffer.model, plan, next, end);
		count += visits.count;
		next = entry_after(plan, visits.last);
	}
	thread_add_to_counter(thread, plan->entry_counter, (int64_t)count);
	return next;
}

static void drain_string(struct cache_model *model, const struct string_entry *string)
{
	const struct buffer_entry *element = &string->element;
	uint64_t bytes = (string->first_count - string->last_count) * (element->last_byte + 1);
	bool overwrites = element->use == LINE_STORED && bytes >= LONG_STRING_BYTES;
	if (bytes)
		simulate_range(&(struct access_source){model, 0, overwrites ? LINE_OVERWRITTEN : element->use,
						       element->block},
			       element->address, bytes);
}

static const uint8_t *drain_until(struct thread *thread, const uint8_t *next, const uint8_t *end)
{
	struct cache_model *model = &thread->buffer.model;
	struct sample_filter filter = filter_of(model);
	while (next < end) {
		const struct buffer_entry *entry = (const struct buffer_entry *)next;
		if (entry->form == ENTRY_LOOP) {
			next = drain_loop(thread, (const struct loop_entry *)next, end);
			continue;
		}
		next += entry->form == ENTRY_REPEATED ? sizeof(struct string_entry) : sizeof(*entry);
		if (entry->form == ENTRY_REPEATED) {
			drain_string(model, (const struct string_entry *)entry);
		} else if (may_meet_sample(filter, entry->address, entry->last_byte + 1)) {
			uint64_t base = entry->form == ENTRY_IN_TLS ? read_tls_base() : 0;
			simulate_range(&(struct access_source){model, base, entry->use, entry->block},
				       entry->address, entry->last_byte + 1);
		}
	}
	return next;
}

// Another thread may switch this one's context at any time, and notes the cursor as it does.
static void restart_at(struct thread *thread, uint32_t start, struct context_switches *taken)
{
	struct context_switches *switches = &thread->counts.switches;
	counts_lock(thread);
	if (taken) {
		taken->count = switches->count;
		memcpy(taken->items, switches->items, switches->count * sizeof(*switches->items));
		switches->count = 0;
	}
	thread->cpu.cursor = thread->buffer.start = start;
	counts_unlock(thread);
}

void address_buffer_init(struct thread *thread)
{
	restart_at(thread, BUFFER_BYTES - LEAST_ROOM, NULL);
}

// How many accesses of the last cache's model the thread's next drain should make. Each drain has a fixed
// cost, so a thread that has had the model to itself for n turns takes one that is about n times as long.
static uint64_t next_turn(struct thread *thread)
{
	struct session *session = process.session;
	uint64_t own = (uint64_t)process.slot << 32 | thread->index;
	if (session->latest_turn == own) {
		thread->buffer.turns_alone = MIN(thread->buffer.turns_alone + 1, MOST_TURNS_ALONE);
	} else {
		session->latest_turn = own;
		thread->buffer.turns_alone = 0;
	}
	return MAX(last_cache_lines(session) / TURNS_PER_FILL, 1u) * MAX(thread->buffer.turns_alone, 1u);
}

// Returns how many bytes of entries to collect before the next drain. One entry may stand for a few bytes or
// for gigabytes, so this is scaled by the last drain: if 1000 bytes made twice the wanted accesses, it is
// 500.
static uint32_t next_room(uint32_t room, uint32_t used, uint64_t accesses, uint64_t wanted)
{
	room = accesses > wanted ? used * wanted / accesses : 2 * room;
	return align_up(MIN(MAX(room, 1u), MOST_ROOM), LEAST_ROOM);
}

// Returns the accesses of the last cache's model.
static uint64_t drain_and_flush(struct thread *thread, const uint8_t **next, uint32_t until,
				struct miss_sample sample)
{
	struct cache_model *model = &thread->buffer.model;
	model->miss_sample = sample;
	*next = drain_until(thread, *next, thread->buffer.bytes + until);
	uint64_t accesses = model->last_accesses;
	cache_model_flush(model);
	return accesses;
}

void address_buffer_drain(struct thread *thread)
{
	address_buffer_drain_sample(thread, thread->cpu.cursor, (struct miss_sample){0});
}

void address_buffer_drain_sample(struct thread *thread, uint32_t from, struct miss_sample sample)
{
	struct address_buffer *buffer = &thread->buffer;
	uint32_t start = buffer->start, end = thread->cpu.cursor;
	if (end == start)
		return;
	uint64_t accesses = 0;
	const uint8_t *next = buffer->bytes + start;
	struct context_switches switches;
	restart_at(thread, start, &switches);
	for (int i = 0; i <= switches.count; i++) {
		uint32_t until = i < switches.count ? MIN(start + switches.items[i].offset, end) : end;
		accesses += drain_and_flush(thread, &next, MIN(from, until), (struct miss_sample){0});
		if (from < until)
			accesses += drain_and_flush(thread, &next, until, sample);
		if (i < switches.count)
			buffer->model.context = switches.items[i].context;
	}
	uint32_t room = next_room(BUFFER_BYTES - start, end - start, accesses, next_turn(thread));
	restart_at(thread, BUFFER_BYTES - room, NULL);
}
