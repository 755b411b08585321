#include "cli/machine_outputs.h"

#include "util/jsonio.h"
#include "util/util.h"

bool machine_outputs_take_option(struct machine_outputs *outputs, int option)
{
	if (option == 'J')
		outputs->json_path = optarg;
	else if (option == 'O')
		outputs->text_path = optarg;
	else if (option == 'Q')
		outputs->quiet = true;
	else
		return false;
	return true;
}

bool machine_outputs_open(struct machine_outputs *outputs)
{
	if (outputs->json_path) {
		outputs->json = output_open(outputs->json_path);
		if (!outputs->json)
			return false;
	}
	if (outputs->quiet && !outputs->text_path)
		return true;
	outputs->text = output_open(outputs->text_path ? outputs->text_path : "-");
	if (!outputs->text)
		return false;
	if (!outputs->json || !output_collides(outputs->json, outputs->text))
		return true;
	if (outputs->text_path) {
		print_error("--json and --output both write '%s'; give each a file of its own",
			    outputs->text_path);
		return false;
	}
	output_free(outputs->text);
	outputs->text = NULL;
	return true;
}

bool machine_outputs_commit(struct machine_outputs *outputs, json_t *json)
{
	bool written = true;
	if (outputs->json) {
		jsonio_write(json, output_stream(outputs->json));
		written = output_commit(outputs->json) == 0;
	}
	json_decref(json);
	return (!outputs->text || output_commit(outputs->text) == 0) && written;
}

void machine_outputs_release(struct machine_outputs *outputs)
{
	output_free(outputs->json);
	output_free(outputs->text);
}
