#include "instrument/runtime/windows.h"

#include "instrument/runtime/base.h"
#include "instrument/runtime/process.h"
#include "instrument/runtime/thread.h"

#define MS 1000000l

// Tracing may add a share of the run's time: a larger one at first, so that short runs are covered too.
#define STARTING_CREDIT (25 * MS)
#define MAX_CREDIT (60 * MS)
#define MAX_DEBT (30 * MS)
#define EARLY_PERIOD (3000 * MS)
enum { EARLY_PERCENT = 10, LATE_PERCENT = 3 };

// A window should replace the whole last cache and then see it work for a while. In percent of its lines:
enum { WARM_PERCENT = 110, ENOUGH_PERCENT = 170 };
// Where that would cost too much, many short windows say more than a few long ones.
#define SHORT_COST (3 * MS)
#define LONG_COST (45 * MS)
#define MIN_DURATION (3 * MS)
#define MAX_DURATION (120 * MS)
#define MIN_GAP (2 * MS)
#define QUIET_REFILL_TIME (300 * MS)

static uint64_t phase(void)
{
	return __atomic_load_n(&process.session->window.phase, __ATOMIC_RELAXED);
}

enum version window_version(void)
{
	return phase() % 2 || process.session->host_gone ? VERSION_FAST : VERSION_TRACED;
}

uint64_t window_number(void)
{
	return phase() / 2;
}

static int64_t percent_touched(uint32_t last_cache)
{
	const struct last_cache_state *state = &process.session->last_caches[last_cache];
	return state->window == window_number()
		       ? (int64_t)(100 * state->touched / last_cache_lines(process.session))
		       : 0;
}

bool window_is_warm(uint32_t last_cache)
{
	return percent_touched(last_cache) >= WARM_PERCENT;
}

void window_join(struct thread *thread)
{
	thread->window_share = (struct window_share){window_number(), session_now(), 0};
	address_buffer_locate(thread);
}

// What tracing has added to the window so far, if every thread was slowed like this one.
static int64_t window_cost(const struct thread *thread, int64_t now, int64_t duration)
{
	const struct window_share *share = &thread->window_share;
	int64_t own_time = MAX(now - (int64_t)share->joined, MS);
	int64_t permille = MIN(1000 * (int64_t)share->cost / own_time, 900);
	return duration * permille / 1000;
}

static bool has_done_enough(int64_t now, int64_t duration, int64_t cost, int64_t percent)
{
	// Longer runs can afford longer windows, which large caches need.
	if (percent >= ENOUGH_PERCENT)
		return duration >= MIN_DURATION;
	if (cost >= SHORT_COST && cost * ENOUGH_PERCENT > MAX(LONG_COST, now / 25) * percent)
		return true;
	return duration >= MAX(MAX_DURATION, now / 10);
}

static void consider_closing(const struct thread *thread)
{
	struct session *session = process.session;
	struct window_state *window = &session->window;
	uint64_t open_phase = 2 * thread->window_share.window;
	if (session->trace_everything || phase() != open_phase)
		return;
	int64_t now = (int64_t)session_now(), duration = MAX(now - (int64_t)window->opened, 1);
	int64_t cost = window_cost(thread, now, duration);
	if (!has_done_enough(now, duration, cost, percent_touched(thread->buffer.last_cache)))
		return;
	window->closed = now;
	if (!__sync_bool_compare_and_swap(&window->phase, open_phase, open_phase + 1))
		return;
	uint64_t missed = session->last_caches[thread->buffer.last_cache].missed;
	window->refill_time = (duration - cost) * last_cache_lines(session) / (missed + 1);
	// Where hardly anything misses there is little to learn, so such windows are made to seem dear.
	window->cost = window->refill_time > QUIET_REFILL_TIME ? 2 * cost : cost;
	window->total_cost += window->cost;
}

void window_add_batch(struct thread *thread, uint64_t cycles)
{
	const struct cache_model *model = &thread->buffer.model;
	struct last_cache_state *state = &process.session->last_caches[thread->buffer.last_cache];
	if (state->window < model->window) {
		state->touched = state->missed = 0;
		state->window = model->window;
	}
	atomic_add(&state->touched, model->touched);
	atomic_add(&state->missed, model->missed);
	atomic_add(&state->recaptured, model->recaptured);

	// A thread can sleep through the gap between two windows.
	if (thread->window_share.window != model->window)
		window_join(thread);
	window_add_cost(thread, session_cycles_to_ns(process.session, cycles));
	consider_closing(thread);
}

void window_add_cost(struct thread *thread, uint64_t ns)
{
	thread->window_share.cost += ns;
}

// Much of what a window translates will be translated again for the fast version. The first window gets
// that for free, so that it covers the whole of a small program.
void window_add_translation(struct thread *thread, uint64_t cycles)
{
	if (thread->window_share.window)
		window_add_cost(thread, session_cycles_to_ns(process.session, cycles) / 2);
}

static int64_t allowance(int64_t now)
{
	int64_t early = MIN(now, EARLY_PERIOD);
	return STARTING_CREDIT + (early * EARLY_PERCENT + (now - early) * LATE_PERCENT) / 100;
}

static bool is_time_to_open(const struct window_state *window, int64_t gap, int64_t credit, bool is_urgent)
{
	if (is_urgent)
		return credit > -MAX_DEBT;
	// The fast version needs its share of the time, to be timed. The jitter keeps windows from falling
	// into step with the program.
	int64_t duration = (int64_t)(window->closed - window->opened),
		jitter = (int64_t)(window->closed % 100);
	return gap >= MAX(MIN_GAP, duration * (50 + jitter) / 100) &&
	       credit >= MIN((int64_t)window->cost * (50 + jitter) / 100, MAX_CREDIT);
}

static void consider_opening(bool is_urgent)
{
	struct window_state *window = &process.session->window;
	uint64_t closed_phase = phase();
	int64_t now = (int64_t)session_now(), gap = now - (int64_t)window->closed;
	int64_t credit = MIN(allowance(now) - (int64_t)window->total_cost, MAX_CREDIT);
	if (closed_phase % 2 == 0 || !is_time_to_open(window, gap, credit, is_urgent))
		return;
	window->opened = now;
	if (!__sync_bool_compare_and_swap(&window->phase, closed_phase, closed_phase + 1))
		return;
	window->total_cost = allowance(now) - credit;
	// A line that the very last window touched is in steady use, whatever the traffic.
	window->trusted_age = MAX(window->refill_time / (uint64_t)MAX(gap, 1), 1u);
}

void window_tick(struct thread *thread, bool is_urgent)
{
	if (window_version() == VERSION_FAST) {
		consider_opening(is_urgent);
	} else if (thread->version == VERSION_TRACED) {
		if (thread->window_share.window != window_number())
			window_join(thread);
		consider_closing(thread);
	}
}
