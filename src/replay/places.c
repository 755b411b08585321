#include "replay/places.h"

#include <stdlib.h>

#include "util/permanent.h"

static const char *made_lasting(char *text)
{
	const char *lasting = intern_text(text);
	free(text);
	return lasting;
}

struct loop_source loop_source_open(const struct replayed_loop *loop, const struct code *code)
{
	if (!code || loop->key.function == NO_FUNCTION)
		return (struct loop_source){0};
	struct code_function function = code->functions[loop->key.function];
	struct module *module = &function.owner->module;
	bool has_symbol = function.symbol < module->symbols.count && module_is_intact(module);
	const struct symbol *symbol = has_symbol ? &module->symbols.symbols[function.symbol] : NULL;
	bool unpacks = code_is_worth_unpacking(function.owner, loop->user_seconds, loop->share_of_time);
	struct source *source = symbol ? module_source(module, unpacks) : NULL;
	return (struct loop_source){made_lasting(module_function_name(module, symbol)),
				    source ? intern_text(source_producer(source, symbol->start)) : NULL,
				    source, code};
}

struct site_place loop_source_place(const struct loop_source *source, uint64_t address)
{
	if (!source->source)
		return (struct site_place){NULL, -1};
	struct source_place place = source_of_instruction(source->source, address);
	free(place.function);
	return (struct site_place){made_lasting(place.file), place.line};
}

const char *site_text(const struct site *site)
{
	return made_lasting(op_text(site->op, site->address));
}
