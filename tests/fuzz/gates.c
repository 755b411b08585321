// The input is a file of gates.
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"

// A gate as reports quote it must mean the same.
static void parse_again(const struct gate *gate)
{
	struct gate again;
	if (gate_parse(gate->text, &again) || again.metric != gate->metric ||
	    again.relation != gate->relation || again.factor != gate->factor ||
	    again.offset != gate->offset || strcmp(again.text, gate->text) != 0)
		abort();
	gate_release(&again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FILE *file = fmemopen((void *)data, size, "r");
	struct gates gates = {0};
	free(gates_read(&gates, file, "input"));
	fclose(file);
	for (size_t i = 0; i < gates.count; i++)
		parse_again(&gates.items[i]);
	apply_gates(&gates, &sample_run()->result, sample_run());
	gates_release(&gates);
	return 0;
}
