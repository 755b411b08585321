#include "pmu/saved_trials.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "machine/store.h"
#include "pmu/platform.h"
#include "util/jsonio.h"
#include "util/util.h"

// How long a failure stands that other work on the machine may have caused.
static const double disturbed_seconds = 600;

static uint64_t mix_in(uint64_t hash, uint64_t value)
{
	return (hash ^ value) * 0x100000001b3; // FNV-1a, a word at a time
}

static uint64_t hash_of(const struct counters *counters)
{
	uint64_t hash = 0xcbf29ce484222325;
	for (const struct counter *counter = counters->items; counter < counters->items + counters->count;
	     counter++) {
		const struct encoding *code = &counter->encoding;
		const uint64_t facts[] = {code->type,
					  code->config[0],
					  code->config[1],
					  code->config[2],
					  counter->cpu,
					  counter->joins_group,
					  (int64_t)(counter->weight * 1024),
					  counter->event->quantity,
					  counter->event->precision};
		for (size_t i = 0; i < ARRAY_LENGTH(facts); i++)
			hash = mix_in(hash, facts[i]);
	}
	return hash;
}

char *saved_trials_key(const struct event_set *set, const struct counters *opened)
{
	return xasprintf("%s/%s/%016" PRIx64, role_names[set->role], set->name, hash_of(opened));
}

static char *file_name(void)
{
	char suffix[48];
	snprintf(suffix, sizeof(suffix), "self-test-%u.json", geteuid());
	return store_name_for_host(suffix);
}

static void load(struct saved_trials *saved)
{
	char *name = file_name(), *boot_id = platform_text("/proc/sys/kernel/random/boot_id");
	json_t *boot = jsonio_string(boot_id), *version = json_string(RLPROF_VERSION);
	json_decref(saved->file);
	saved->file = store_load(name);
	if (!boot_id || !json_equal(json_object_get(saved->file, "boot"), boot) ||
	    !json_equal(json_object_get(saved->file, "version"), version) ||
	    !json_is_object(json_object_get(saved->file, "sources"))) {
		json_decref(saved->file);
		saved->file = json_pack("{s:O s:O s:{}}", "boot", boot, "version", version, "sources");
	}
	json_decref(version);
	json_decref(boot);
	free(boot_id);
	free(name);
}

static bool look_up(const struct saved_trials *saved, const char *key, struct trials *trials)
{
	const json_t *entry = json_object_get(json_object_get(saved->file, "sources"), key);
	if (!trials_from_json(json_object_get(entry, "trials"), trials))
		return false;
	double age = monotonic_seconds() - json_number_value(json_object_get(entry, "seconds_since_boot"));
	return age < disturbed_seconds || !trials_may_be_disturbed(trials);
}

void saved_trials_lock(struct saved_trials *saved)
{
	if (saved->testing)
		return;
	saved->testing = true;
	saved->lock = store_lock();
	load(saved);
}

bool saved_trials_find(struct saved_trials *saved, const char *key, struct trials *trials)
{
	if (!saved->file)
		load(saved);
	if (look_up(saved, key, trials))
		return true;
	saved_trials_lock(saved);
	return look_up(saved, key, trials);
}

void saved_trials_put(struct saved_trials *saved, const char *key, const struct trials *trials)
{
	json_object_set_new(json_object_get(saved->file, "sources"), key,
			    json_pack("{s:f s:o}", "seconds_since_boot", monotonic_seconds(), "trials",
				      trials_to_json(trials)));
}

void saved_trials_release(struct saved_trials *saved)
{
	if (saved->testing) {
		char *name = file_name();
		store_save(name, json_incref(saved->file));
		free(name);
		store_unlock(saved->lock);
	}
	json_decref(saved->file);
	*saved = (struct saved_trials){0};
}
