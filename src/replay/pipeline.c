#include "replay/pipeline.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "replay/caches.h"
#include "replay/critical_path.h"
#include "replay/levels.h"
#include "replay/misses.h"
#include "util/util.h"

// This part of an excerpt only fills the window and the queues.
enum { WARM_UP_DIVISOR = 8 };

// A time, with the step that decided it as the machine is.
struct event {
	struct times time;
	int step;
};

// The times at which the latest `size` instructions left the window or a queue.
struct queue {
	struct event *exits;
	int size, next;
};

// All that starts anew with each excerpt.
struct state {
	struct event entered; // the instruction that is being timed
	struct event retired; // the one before it
	struct times last_jump, committed;
	struct times ports[PORT_COUNT], schedulers[SCHEDULER_COUNT];
	struct event registers[OP_REGISTERS];
	struct memory_system memory;
	int oldest_unfinished, last_finished; // steps, as of the last time that a scheduler was full
	size_t stores;
	bool can_fuse;
};

struct past_access {
	struct event line, value; // when the former arrived, and when the latter of a store was ready
	size_t stores_before;
};

struct pipeline {
	const struct costs *costs;
	struct state state;
	struct queue window, store_queue;
	struct past_access past[REMEMBERED_ACCESSES];
	struct step_timing *timings;

	const struct step *step;
	int index;
	float miss_cycles;
	const struct data_access *first_access; // of the excerpt
};

static struct queue make_queue(double size)
{
	return (struct queue){xcalloc((size_t)size, sizeof(struct event)), (int)size, 0};
}

struct pipeline *pipeline_new(const struct costs *costs)
{
	struct pipeline *pipeline = xcalloc(1, sizeof(*pipeline));
	pipeline->costs = costs;
	pipeline->window = make_queue(costs->core->window);
	pipeline->store_queue = make_queue(costs->core->store_queue);
	return pipeline;
}

void pipeline_free(struct pipeline *pipeline)
{
	free(pipeline->window.exits);
	free(pipeline->store_queue.exits);
	free(pipeline->timings);
	free(pipeline);
}

static inline void wait_for_event(struct event *restrict event, const struct event *restrict other)
{
	if (other->time.in[AS_IT_IS] > event->time.in[AS_IT_IS])
		event->step = other->step;
	wait_for(&event->time, &other->time);
}

static inline void wait_for_registers(struct event *event, const struct state *state,
				      const struct op_registers *registers)
{
	for (int i = 0; i < registers->count; i++)
		wait_for_event(event, &state->registers[registers->numbers[i]]);
}

static inline void leave_queue(struct queue *queue, const struct event *exit)
{
	queue->exits[queue->next] = *exit;
	queue->next = queue->next + 1 < queue->size ? queue->next + 1 : 0;
}

static inline void book_ports(struct state *state, const struct class_cost *cost, struct times *start)
{
	for (int i = 0; i < cost->port_count; i++)
		book(&state->ports[cost->ports[i]], &state->entered.time, &cost->gaps[i], start);
}

static struct past_access *past_access(struct pipeline *pipeline, const struct data_access *access, int ago)
{
	return &pipeline->past[(access - pipeline->first_access - ago) % REMEMBERED_ACCESSES];
}

// `event` comes as the time of the address.
static void wait_for_line(struct pipeline *pipeline, const struct data_access *access, struct event *event)
{
	struct site *site = pipeline->step->site;
	enum level level = LEVEL_L1;
	float asked = event->time.in[AS_IT_IS];
	if (may_miss(access))
		level = memory_fetch(&pipeline->state.memory, pipeline->costs, site, access,
				     &pipeline->state.entered.time, &event->time);
	site->served[level]++;
	if (access->new_lines || access->conflicts_in_l1)
		past_access(pipeline, access, 0)->line = (struct event){event->time, pipeline->index};
	if (access->since_fetch)
		wait_for_event(event, &past_access(pipeline, access, access->since_fetch)->line);
	pipeline->miss_cycles = fmaxf(pipeline->miss_cycles, event->time.in[AS_IT_IS] - asked);
}

static bool crosses_line(const struct data_access *access)
{
	return access->address % CACHE_LINE + access->bytes > CACHE_LINE && access->bytes <= CACHE_LINE;
}

static void use_memory_port(struct pipeline *pipeline, enum op_class class, const struct data_access *access,
			    struct times *start)
{
	const struct costs *costs = pipeline->costs;
	const struct op *op = pipeline->step->site->op;
	const struct class_cost *cost = &costs->classes[class][op->access_width];
	// The figures of these include their accesses to L1.
	if (op->class == OP_GATHER || op->class == OP_SCATTER || op->class == OP_ATOMIC)
		return;
	if (access->bytes > CACHE_LINE) {
		cost = &costs->classes[class][WIDTH_256];
		delay_times(&pipeline->state.ports[cost->ports[1]], &cost->gaps[1],
			    (float)access->bytes / 32);
	}
	book_ports(&pipeline->state, cost, start);
	if (crosses_line(access))
		delay(&pipeline->state.ports[cost->ports[cost->port_count - 1]],
		      class == OP_LOAD ? &costs->split_load : &costs->split_store);
}

static void forward(struct pipeline *pipeline, const struct data_access *load, struct event *value)
{
	const struct costs *costs = pipeline->costs;
	const struct past_access *store = past_access(pipeline, load, load->since_store);
	if (pipeline->state.stores - store->stores_before > (size_t)pipeline->store_queue.size)
		return;
	struct event stored = store->value;
	enum width width = pipeline->step->site->op->access_width;
	bool is_computed = width == WIDTH_SCALAR && (!load->is_regular || load->fails_to_forward);
	delay(&stored.time,
	      is_computed ? &costs->computed_forward : &costs->classes[OP_STORE][width].latency);
	if (load->fails_to_forward)
		delay(&stored.time, &costs->failed_forward);
	wait_for_event(value, &stored);
}

// `value` comes as the time of the address.
static void load(struct pipeline *pipeline, const struct data_access *access, struct event *value)
{
	const struct op *op = pipeline->step->site->op;
	struct event address = *value;
	use_memory_port(pipeline, OP_LOAD, access, &value->time);
	wait_for_line(pipeline, access, value);
	if (access->is_prefetch)
		*value = address;
	else if (op->class != OP_GATHER)
		delay(&value->time, &pipeline->costs->classes[OP_LOAD][op->access_width].latency);
	if (access->since_store && op->class != OP_ATOMIC)
		forward(pipeline, access, value);
}

// Stores go to L1 in order, once they have retired and their lines are there.
static void store(struct pipeline *pipeline, const struct data_access *access, struct event line,
		  const struct event *value)
{
	struct state *state = &pipeline->state;
	struct past_access *past = past_access(pipeline, access, 0);
	past->value = (struct event){value->time, pipeline->index};
	past->stores_before = state->stores++;
	use_memory_port(pipeline, OP_STORE, access, &line.time);
	if (!access->loads)
		wait_for_line(pipeline, access, &line);
	wait_for(&state->committed, &line.time);
	wait_for(&state->committed, &state->retired.time);
	// A string retires after its last store. Otherwise its time would go to the code that stores next.
	if (access->bytes > CACHE_LINE)
		wait_for(&state->retired.time, &state->committed);
	if (access->is_contended && !access->loads)
		memory_contend(&state->memory, pipeline->costs, pipeline->step->site, access,
			       &state->committed);
	wait_for_event(&state->entered, &pipeline->store_queue.exits[pipeline->store_queue.next]);
	leave_queue(&pipeline->store_queue, &(struct event){state->committed, pipeline->index});
}

static void add_stall(struct state *state, const struct class_cost *cost, const struct stall *stall,
		      float count, struct times *done)
{
	delay_times(done, &stall->latency, count);
	delay_times(&state->ports[cost->ports[0]], &stall->gap, count);
}

// A full scheduler has room again when the chain that fills it advances. So an entry at `time` is blamed on
// the step that finished last among the oldest ones, and the critical path goes on through that chain.
static int step_that_makes_room(struct pipeline *pipeline, float time)
{
	struct state *state = &pipeline->state;
	const struct step_timing *timings = pipeline->timings;
	for (; state->oldest_unfinished < pipeline->index; state->oldest_unfinished++) {
		float done = timings[state->oldest_unfinished].done;
		if (done > time)
			break;
		if (state->last_finished == NO_STEP || done > timings[state->last_finished].done)
			state->last_finished = state->oldest_unfinished;
	}
	return state->last_finished;
}

// By Little's law, a scheduler of n entries can bear n cycles of waiting in each cycle. So it is like a port
// that an instruction books for 1 / n of its wait, and that holds up the entry of later ones.
static void occupy_scheduler(struct pipeline *pipeline, enum scheduler scheduler, const struct times *start)
{
	struct times *clock = &pipeline->state.schedulers[scheduler],
		     *entered = &pipeline->state.entered.time;
	struct times waited = *start;
	if (clock->in[AS_IT_IS] > entered->in[AS_IT_IS])
		pipeline->state.entered.step = step_that_makes_room(pipeline, clock->in[AS_IT_IS]);
	wait_for(clock, entered);
	*entered = *clock;
	wait_for(&waited, entered);
	delay_times(&waited, entered, -1);
	delay_times(clock, &waited, pipeline->costs->scheduler_shares[scheduler]);
}

static void execute(struct pipeline *pipeline, struct times *time)
{
	const struct costs *costs = pipeline->costs;
	const struct step *step = pipeline->step;
	const struct op *op = step->site->op;
	const struct class_cost *cost = &costs->classes[op->class][op->width];
	book_ports(&pipeline->state, cost, time);
	if (cost->port_count)
		occupy_scheduler(pipeline, cost->scheduler, time);
	delay(time, &cost->latency);
	if (op->crosses_banks)
		delay(time, &costs->classes[OP_TRANSFER][WIDTH_SCALAR].latency);
	if (step->quotient_bits)
		add_stall(&pipeline->state, cost, &costs->quotient_bit, step->quotient_bits, time);
	if (step->is_subnormal)
		add_stall(&pipeline->state, cost,
			  op->class == OP_FP_ADD ? &costs->denormal_add : &costs->denormal_multiply, 1, time);
}

// Returns false for a branch that shares the slot of the instruction before it.
static bool enter(struct pipeline *pipeline)
{
	struct state *state = &pipeline->state;
	const struct op *op = pipeline->step->site->op;
	bool is_fused = state->can_fuse && op->flow == GOES_BY_CONDITION;
	state->can_fuse = op->fuses;
	if (is_fused)
		return false;
	delay_times(&state->entered.time, &pipeline->costs->slot, op->slots);
	wait_for_event(&state->entered, &pipeline->window.exits[pipeline->window.next]);
	return true;
}

static const struct times *cost_of_jump(const struct costs *costs, const struct op *op)
{
	return op->flow == GOES_BY_VALUE ? &costs->indirect_jump
	       : op->kind == WORK_CALL   ? &costs->call
					 : &costs->taken_branch;
}

static void steer(struct pipeline *pipeline, const struct event *done)
{
	struct state *state = &pipeline->state;
	const struct step *step = pipeline->step;
	if (step->is_taken) {
		delay(&state->last_jump, cost_of_jump(pipeline->costs, step->site->op));
		wait_for(&state->entered.time, &state->last_jump);
		state->last_jump = state->entered.time;
	}
	if (!step->is_mispredicted)
		return;
	struct event refetched = *done;
	delay(&refetched.time, &pipeline->costs->mispredict);
	refetched.time.in[CAUSE_BRANCHES] = refetched.time.in[PERFECT_CORE] = 0;
	wait_for_event(&state->entered, &refetched);
}

// An atomic instruction waits for all before it, and holds up later ones until it has the line.
static void contend(struct pipeline *pipeline, const struct data_access *access, struct event *value)
{
	struct state *state = &pipeline->state;
	struct site *site = pipeline->step->site;
	if (site->op->class == OP_ATOMIC)
		wait_for(&value->time, &state->ports[OP_ATOMIC]);
	memory_contend(&state->memory, pipeline->costs, site, access, &value->time);
	if (site->op->class == OP_ATOMIC)
		wait_for(&state->ports[OP_ATOMIC], &value->time);
}

static void time_step(struct pipeline *pipeline, const struct data_access *accesses)
{
	struct state *state = &pipeline->state;
	const struct op *op = pipeline->step->site->op;
	const struct data_access *end = accesses + pipeline->step->access_count;
	bool has_slot = enter(pipeline);
	struct event address = {state->entered.time, NO_STEP};
	wait_for_registers(&address, state, &op->address_sources);
	struct event done = address;
	wait_for_registers(&done, state, &op->sources);
	float waited = done.time.in[AS_IT_IS];

	for (const struct data_access *access = accesses; access < end; access++) {
		if (!access->loads && !access->is_prefetch)
			continue;
		struct event value = address;
		load(pipeline, access, &value);
		if (access->is_contended)
			contend(pipeline, access, &value);
		wait_for_event(&done, &value);
	}
	if (op->class != NO_CLASS)
		execute(pipeline, &done.time);

	// One lane of a gather may wait for the line of another.
	if (done.step == pipeline->index)
		done.step = address.step;
	if (done.step != NO_STEP)
		waited = fmaxf(waited, pipeline->timings[done.step].done);
	float cycles = fmaxf(done.time.in[AS_IT_IS] - waited, 0);
	pipeline->timings[pipeline->index] =
		(struct step_timing){done.time.in[AS_IT_IS], cycles, fminf(pipeline->miss_cycles, cycles),
				     done.step, state->entered.step};
	done.step = pipeline->index;
	for (int i = 0; i < op->results.count; i++)
		state->registers[op->results.numbers[i]] = done;
	wait_for_event(&state->retired, &done);
	if (has_slot)
		leave_queue(&pipeline->window, &state->retired);

	for (const struct data_access *access = accesses; access < end; access++)
		if (access->stores)
			store(pipeline, access, address, &done);
	if (op->flow != GOES_ON)
		steer(pipeline, &done);
}

static void begin(struct pipeline *pipeline, const struct excerpt *excerpt)
{
	pipeline->state = (struct state){.entered.step = NO_STEP, .last_finished = NO_STEP};
	memset(pipeline->window.exits, 0, pipeline->window.size * sizeof(struct event));
	memset(pipeline->store_queue.exits, 0, pipeline->store_queue.size * sizeof(struct event));
	pipeline->first_access = excerpt->accesses;
	pipeline->timings = xreallocarray(pipeline->timings, excerpt->step_count, sizeof(*pipeline->timings));
}

// A loop gets the time by which retirement advances while its instructions retire.
static void end_stay(struct replayed_loop *loop, struct times *since, const struct times *now)
{
	for (int scenario = 0; scenario < SCENARIO_COUNT; scenario++)
		loop->latest.cycles[scenario] += now->in[scenario] - since->in[scenario];
	*since = *now;
}

static void count_step(const struct step *step, const struct data_access *accesses, float cycles)
{
	struct site *site = step->site;
	if (step->spins) {
		site->loop->latest.spinning_instructions++;
		site->loop->latest.spinning_cycles += cycles;
	}
	site->timed_runs++;
	site->mispredictions += step->is_mispredicted;
	site->subnormals += step->is_subnormal;
	site->loop->latest.instructions++;
	for (int i = 0; i < step->access_count; i++)
		site->loop->latest.bytes +=
			(double)accesses[i].bytes * (accesses[i].loads + accesses[i].stores);
}

// The code that a mispredicted branch leads to loses the time, so a callee needs to know of its caller's.
static void blame_branch(const struct site *branch, struct replayed_loop *target)
{
	if (branch->loop == target)
		return;
	target->mispredicted_entries++;
	if (!target->entering_branch || branch->mispredictions > target->entering_branch->mispredictions)
		target->entering_branch = branch;
}

static void add_transfer(struct transfer *sum, struct transfer transfer, double weight)
{
	sum->cycles += weight * transfer.cycles;
	sum->used_cycles += weight * transfer.used_cycles;
}

static void leave_out_spinning(struct timed_work *timed)
{
	double kept = fmax(1 - timed->spinning_cycles / timed->cycles[AS_IT_IS], 0);
	for (int scenario = 0; scenario < SCENARIO_COUNT; scenario++)
		timed->cycles[scenario] *= kept;
}

static void add_weighted(struct replayed_loop *loop, double weight)
{
	if (loop->spins_for_free)
		leave_out_spinning(&loop->latest);
	loop->weighted.spinning_instructions += weight * loop->latest.spinning_instructions;
	for (int scenario = 0; scenario < SCENARIO_COUNT; scenario++)
		loop->weighted.cycles[scenario] += weight * loop->latest.cycles[scenario];
	loop->weighted.instructions += weight * loop->latest.instructions;
	loop->weighted.bytes += weight * loop->latest.bytes;
	add_transfer(&loop->weighted.transfers.all, loop->latest.transfers.all, weight);
	add_transfer(&loop->weighted.transfers.from_dram, loop->latest.transfers.from_dram, weight);
	loop->weighted.transfers.at_bandwidth += weight * loop->latest.transfers.at_bandwidth;
	double cycles = weight * loop->latest.cycles[AS_IT_IS],
	       work = weight * timed_work_of(loop, &loop->latest);
	loop->scatter.cycles_squared += cycles * cycles;
	loop->scatter.products += cycles * work;
	loop->scatter.work_squared += work * work;
	loop->latest = (struct timed_work){0};
}

// Excerpts begin at random times, so a slow one stands for fewer instructions than a quick one.
static void add_to_loops(const struct excerpt *excerpt, int first)
{
	struct replayed_loop *visited = NULL;
	double cycles = 0;
	for (size_t index = first; index < excerpt->step_count; index++) {
		struct replayed_loop *loop = excerpt->steps[index].site->loop;
		if (loop->last_timed == excerpt)
			continue;
		loop->last_timed = excerpt;
		loop->next_visited = visited;
		visited = loop;
		cycles += fmax(loop->latest.cycles[AS_IT_IS], loop->latest.transfers.all.cycles);
	}
	for (; visited; visited = visited->next_visited)
		add_weighted(visited, excerpt->weight / fmax(cycles, 1));
}

void pipeline_replay(struct pipeline *pipeline, const struct excerpt *excerpt)
{
	const struct step *steps = excerpt->steps;
	int count = (int)excerpt->step_count, first = count / WARM_UP_DIVISOR;
	const struct times *now = &pipeline->state.retired.time;
	const struct data_access *accesses = excerpt->accesses;
	struct times since = {0};
	begin(pipeline, excerpt);
	for (int index = 0; index < count; accesses += steps[index++].access_count) {
		if (index == first) {
			since = *now;
			pipeline->state.memory.is_timed = true;
		}
		pipeline->step = &steps[index];
		pipeline->index = index;
		pipeline->miss_cycles = 0;
		float before = now->in[AS_IT_IS];
		time_step(pipeline, accesses);
		if (index < first)
			continue;
		count_step(&steps[index], accesses, now->in[AS_IT_IS] - before);
		if (steps[index].is_mispredicted)
			blame_branch(steps[index].site, steps[index + 1].site->loop);
		if (index + 1 == count || steps[index + 1].site->loop != steps[index].site->loop)
			end_stay(steps[index].site->loop, &since, now);
	}
	critical_path_add(excerpt, pipeline->timings, first, pipeline->state.retired.step);
	add_to_loops(excerpt, first);
}
