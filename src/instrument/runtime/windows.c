#include "instrument/runtime/windows.h"

#include "instrument/runtime/base.h"
#include "instrument/runtime/process.h"
#include "instrument/runtime/thread.h"

#define MS 1000000l

// Tracing may add a share of the run's time: a larger one at first, so that short runs are covered too.
#define STARTING_CREDIT (25 * MS)
#define MAX_CREDIT (60 * MS)
#define MAX_DEBT (300 * MS) // for code that has never been traced
#define EARLY_PERIOD (3000 * MS)
enum { EARLY_PERCENT = 14, LATE_PERCENT = 4 };

// A window should replace the whole last cache and then see it work for a while. In percent of its lines:
enum { WARM_PERCENT = 110, USEFUL_PERCENT = 150, ENOUGH_PERCENT = 200 };
// Where that would cost too much, many short windows say more than a few long ones.
#define FORECAST_COST (MS * 3 / 4)
#define LONG_COST (200 * MS)
#define MIN_DURATION (3 * MS)
#define LONG_DURATION (25 * MS)
#define MAX_DURATION (500 * MS)
#define MIN_GAP (2 * MS)
#define MAX_BATCH_COST (MS / 5)
#define MAX_WEIGHT (WEIGHT_ONE * 4096ul)
#define QUIET_REFILL_TIME (300 * MS)
#define RESTLESS_COST (15 * MS)
enum { DOUBTFUL_DIVISOR = 8, MAX_PACE_RATIO = 4 };
enum { RESTLESS_RATIO = 8, RESTLESS_WINDOWS = 6 };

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

static int64_t allowance(int64_t now)
{
	int64_t early = MIN(now, EARLY_PERIOD);
	return STARTING_CREDIT + (early * EARLY_PERCENT + (now - early) * LATE_PERCENT) / 100;
}

static int64_t credit_at(int64_t now)
{
	if (process.session->careful_bytes)
		return MAX_CREDIT;
	return MIN(allowance(now) - (int64_t)process.session->window.total_cost, MAX_CREDIT);
}

// Longer runs can afford longer windows, which large caches need. One that opens in debt is kept short.
static uint64_t affordable_cost(int64_t now)
{
	return MAX(MAX(LONG_COST, now / 25) + MIN(credit_at(now), 0), LONG_COST / 8);
}

static uint64_t lines_touched(uint32_t last_cache)
{
	const struct last_cache_state *state = &process.session->last_caches[last_cache];
	return state->window == window_number() ? state->touched : 0;
}

static uint64_t percent_of_cache(int percent)
{
	return last_cache_lines(process.session) * percent / 100;
}

enum stage window_stage(uint32_t last_cache)
{
	bool is_settled = process.session->window.settled_phase == (phase() | 1) ||
			  lines_touched(last_cache) >= percent_of_cache(WARM_PERCENT);
	return is_settled ? STAGE_SETTLED : STAGE_EARLY;
}

void window_join(struct thread *thread)
{
	thread->window_share = (struct window_share){.window = window_number(), .joined = session_now()};
	pace_join_window(thread, thread->window_share.joined);
	address_buffer_locate(thread);
}

// How long the window would have taken untraced, if every thread was slowed like this one. The loop's pace
// is the better guide, unless the program has moved on to other work.
static int64_t untraced_duration(const struct thread *thread, int64_t now, int64_t duration)
{
	const struct window_share *share = &thread->window_share;
	int64_t own_time = MAX(now - (int64_t)share->joined, MS);
	int64_t permille = MIN(1000 * (int64_t)(share->cost + share->near_cost) / own_time, 900);
	int64_t by_cost = duration - duration * permille / 1000;
	int64_t by_pace = (int64_t)pace_untraced(&thread->pace, duration);
	return by_pace ? MIN(MAX(by_pace, by_cost / MAX_PACE_RATIO), by_cost * MAX_PACE_RATIO) : by_cost;
}

// At the recent rate of new lines, is there time to see enough? If not, the window settles now and runs on
// for half as long again.
static void forecast(struct window_share *share, uint64_t touched, int64_t now)
{
	uint64_t recent_cost = share->cost - share->checked_cost,
		 recent_lines = touched - MIN(touched, share->checked_lines);
	if (share->closing_cost || recent_cost < MAX((uint64_t)FORECAST_COST, share->cost / 3))
		return;
	share->checked_cost = share->cost;
	share->checked_lines = touched;
	uint64_t goal = percent_of_cache(touched < percent_of_cache(USEFUL_PERCENT) ? USEFUL_PERCENT
										    : ENOUGH_PERCENT);
	uint64_t needed = (goal - touched) * recent_cost / (recent_lines + 1);
	// The more a window has spent, the less reason to give up over a lull.
	uint64_t limit = affordable_cost(now);
	if (recent_lines && share->cost < limit && needed <= limit + 16 * share->cost)
		return;
	share->closing_cost = share->cost + (touched >= percent_of_cache(USEFUL_PERCENT)
						     ? 0
						     : MAX((uint64_t)FORECAST_COST, share->cost / 2));
	process.session->window.settled_phase = phase() | 1;
}

static bool has_done_enough(struct thread *thread, int64_t now, int64_t duration)
{
	struct window_share *share = &thread->window_share;
	uint64_t touched = lines_touched(thread->buffer.last_cache);
	if (touched >= percent_of_cache(ENOUGH_PERCENT))
		return duration >= MIN_DURATION;
	forecast(share, touched, now);
	return (share->closing_cost && share->cost >= share->closing_cost) ||
	       duration >= MAX(MAX_DURATION, now / 10);
}

// A gap depends on what the window before it cost, so giving it to that window would favour the code that is
// dear to trace. But long windows are few, and each spans many turns of the program, so they share it.
static uint64_t share_for_earlier(const struct window_state *earlier, uint64_t gap)
{
	return earlier->closed - earlier->opened >= LONG_DURATION ? gap / 2 : 0;
}

// The latest window stands for itself and its shares of the gaps. One that never warmed up and relies on
// stale lines gives way to those that did.
static void weigh_window(uint64_t number, uint64_t gap_after)
{
	struct session *session = process.session;
	const struct window_state *window = &session->window;
	uint64_t weight = WEIGHT_ONE +
			  WEIGHT_ONE * (window->gap_before + gap_after) / MAX(window->untraced_duration, 1u);
	if (window->is_doubtful)
		weight /= DOUBTFUL_DIVISOR;
	session->window_weights[number % WINDOW_WEIGHTS] = (uint32_t)MIN(weight, MAX_WEIGHT);
}

// The budget goes where there is most to learn. Early windows are made to seem cheap while each differs from
// the one before, and dear where hardly anything misses.
static uint64_t price_window(struct window_state *window, uint64_t cost, uint64_t refill_time)
{
	uint64_t before = MIN(window->refill_time, (uint64_t)QUIET_REFILL_TIME);
	if (MAX(before, refill_time) > RESTLESS_RATIO * MIN(before, refill_time))
		window->restless_windows = RESTLESS_WINDOWS;
	if (window->restless_windows && cost < RESTLESS_COST && window->closed < EARLY_PERIOD) {
		window->restless_windows--;
		return cost / 3;
	}
	return refill_time == QUIET_REFILL_TIME ? 3 * cost : cost;
}

static void consider_closing(struct thread *thread)
{
	struct session *session = process.session;
	struct window_state *window = &session->window;
	uint64_t open_phase = 2 * thread->window_share.window;
	if (session->trace_everything || phase() != open_phase)
		return;
	int64_t now = (int64_t)session_now(), duration = MAX(now - (int64_t)window->opened, 1);
	pace_follow_window(thread, now);
	if (!has_done_enough(thread, now, duration))
		return;
	window->closed = now;
	if (!__sync_bool_compare_and_swap(&window->phase, open_phase, open_phase + 1))
		return;
	const struct last_cache_state *state = &session->last_caches[thread->buffer.last_cache];
	uint64_t missed = state->missed;
	window->is_doubtful = state->touched < percent_of_cache(WARM_PERCENT) && state->doubted > missed / 2;
	window->untraced_duration = untraced_duration(thread, now, duration);
	weigh_window(open_phase / 2, share_for_earlier(window, 2 * window->gap_before));
	uint64_t refill_time = window->untraced_duration * last_cache_lines(session) / (missed + 1);
	window->cost = price_window(window, duration - window->untraced_duration,
				    MIN(refill_time, (uint64_t)QUIET_REFILL_TIME));
	window->total_cost += window->cost;
	window->refill_time = refill_time;
}

// A batch that seems to take longer was waiting for a CPU.
static uint64_t batch_cost(uint64_t cycles)
{
	return MIN(session_cycles_to_ns(process.session, cycles), (uint64_t)MAX_BATCH_COST);
}

void window_add_batch(struct thread *thread, uint64_t last_cache_cycles, uint64_t near_cycles)
{
	const struct cache_model *model = &thread->buffer.model;
	struct last_cache_state *state = &process.session->last_caches[thread->buffer.last_cache];
	if (state->window < model->window) {
		state->touched = state->missed = state->doubted = 0;
		state->window = model->window;
	}
	atomic_add(&state->touched, model->touched);
	atomic_add(&state->missed, model->missed);
	atomic_add(&state->doubted, model->doubted);
	atomic_add(&state->recaptured, model->recaptured);

	// A thread can sleep through the gap between two windows.
	if (thread->window_share.window != model->window)
		window_join(thread);
	// Writing the addresses takes nearly as long as sifting them.
	window_add_cost(thread, batch_cost(last_cache_cycles) * 7 / 4);
	thread->window_share.near_cost += batch_cost(near_cycles);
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
	int64_t credit = credit_at(now);
	if (closed_phase % 2 == 0 || !is_time_to_open(window, gap, credit, is_urgent))
		return;
	uint64_t earlier_share = share_for_earlier(window, gap);
	window->opened = now;
	if (!__sync_bool_compare_and_swap(&window->phase, closed_phase, closed_phase + 1))
		return;
	uint64_t number = closed_phase / 2;

	weigh_window(number, earlier_share);
	uint32_t *weights = process.session->window_weights;
	weights[(number + 1) % WINDOW_WEIGHTS] =
		weights[number % WINDOW_WEIGHTS]; // in case the run ends first
	window->gap_before = gap - earlier_share;
	window->total_cost = allowance(now) - credit;
	window->trusted_age = window->refill_time / (uint64_t)MAX(gap, 1);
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
