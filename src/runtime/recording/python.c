#include "runtime/recording/python.h"

#include "runtime/base/base.h"
#include "runtime/process/process.h"
#include "runtime/recording/python_layouts.h"
#include "runtime/recording/python_lines.h"

enum {
	MOST_LIST_LINKS = 4096,
	FRAME_BYTES = 104, // these hold every field that is read
	CODE_BYTES = 144,
	OWNED_BY_C = 3, // this and later owners mark where C calls Python, and run no code of their own
	MOST_CHARACTERS = 1024,
	MOST_TABLE_BYTES = 1 << 17,
	KNOWN_SLOTS = 2 * MAX_SCRIPT_LINES,
	KNOWN_TEXTS = 1024,
};

static struct {
	uintptr_t runtime; // 0 until an interpreter of a known version is found
	uintptr_t code_type;
	uint16_t mapping;
	struct python_layout layout;
} python;

// Each is a hash of an instruction and its code object, whose low bits are replaced by the index of its line.
static uint64_t known_lines[KNOWN_SLOTS];
static uint32_t known_texts[KNOWN_TEXTS];

// Returns the minor version of Python 3, or 0 for an older one that does not say.
static int version_of(const struct loaded_elf *elf)
{
	uint32_t version = 0;
	if (peek(&version, loaded_elf_symbol(elf, "Py_Version"), sizeof(version)))
		return version >> 24 == 3 ? (int)(version >> 16 & 0xff) : 0;
	return loaded_elf_symbol(elf, "Py_NewRef") ? 10 : 0;
}

void python_examine(const struct loaded_elf *elf, uint16_t mapping)
{
	if (python.runtime || !loaded_elf_symbol(elf, "PyEval_EvalCode"))
		return;
	int version = version_of(elf);
	uintptr_t runtime = loaded_elf_symbol(elf, "_PyRuntime");
	bool lists_offsets = version >= FIRST_PYTHON_WITH_OFFSETS;
	if (version < OLDEST_PYTHON || version > NEWEST_PYTHON || !runtime ||
	    (lists_offsets && peek_word(runtime + OFFSETS_FREE_THREADED))) {
		process.session->has_unknown_python = true;
		return;
	}
	python.layout = python_layouts[version];
	if (lists_offsets) {
		python.layout.first_interpreter = (int)peek_word(runtime + OFFSETS_FIRST_INTERPRETER);
		python.layout.next_interpreter = (int)peek_word(runtime + OFFSETS_NEXT_INTERPRETER);
		python.layout.first_thread = (int)peek_word(runtime + OFFSETS_FIRST_THREAD);
	}
	python.code_type = loaded_elf_symbol(elf, "PyCode_Type");
	python.mapping = process.record->python_mapping = mapping;
	__atomic_store_n(&python.runtime, runtime, __ATOMIC_RELEASE);
}

static uintptr_t read_word(peek_function *read, uintptr_t address)
{
	uintptr_t word = 0;
	return read(&word, address, sizeof(word)) ? word : 0;
}

struct python_walk python_walk_start(uintptr_t thread_state, peek_function *read)
{
	uintptr_t frame = thread_state ? read_word(read, thread_state + python.layout.thread_frame) : 0;
	if (frame && python.layout.c_frame != NO_FIELD)
		frame = read_word(read, frame + python.layout.c_frame);
	return (struct python_walk){read, frame};
}

// Python knows a thread by its pthread_t, which is the base of its thread-local storage.
static bool is_running_here(uintptr_t thread_state, uintptr_t self)
{
	return peek_word(thread_state + python.layout.thread_id) == self &&
	       python_walk_start(thread_state, peek).frame;
}

uintptr_t python_own_thread_state(uintptr_t known)
{
	uintptr_t runtime = __atomic_load_n(&python.runtime, __ATOMIC_ACQUIRE),
		  self = runtime ? read_tls_base() : 0;
	if (!runtime || (known && is_running_here(known, self)))
		return known;
	int links = 0;
	for (uintptr_t interpreter = peek_word(runtime + python.layout.first_interpreter);
	     interpreter && links++ < MOST_LIST_LINKS;
	     interpreter = peek_word(interpreter + python.layout.next_interpreter))
		for (uintptr_t state = peek_word(interpreter + python.layout.first_thread);
		     state && links++ < MOST_LIST_LINKS; state = peek_word(state + NEXT_THREAD))
			if (is_running_here(state, self))
				return state;
	return 0;
}

static uintptr_t word_in(const uint8_t *object, int offset)
{
	uintptr_t word;
	__builtin_memcpy(&word, object + offset, sizeof(word));
	return word;
}

// Python keeps a byte of a file's name that is not UTF-8 as a lone surrogate.
static char *append_utf8(char *to, uint32_t character)
{
	if (character < 0x80 || (character >= 0xdc80 && character <= 0xdcff)) {
		*to++ = (char)character;
		return to;
	}
	int more = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
	*to++ = (char)(0xff80 >> more | character >> 6 * more);
	while (more-- > 0)
		*to++ = (char)(0x80 | (character >> 6 * more & 0x3f));
	return to;
}

// Writes up to four bytes for each of MOST_CHARACTERS, and a zero. Hold the lock.
static bool read_string(char *to, peek_function *read, uintptr_t string)
{
	enum { KIND_SHIFT = 2, IS_COMPACT = 1 << 5, IS_ASCII = 1 << 6 };
	static uint8_t units[MOST_CHARACTERS * sizeof(uint32_t)];
	uintptr_t state = read_word(read, string + STRING_STATE), width = state >> KIND_SHIFT & 7;
	size_t length = MIN(read_word(read, string + OBJECT_LENGTH), (size_t)MOST_CHARACTERS);
	int text = state & IS_ASCII ? python.layout.ascii_text : python.layout.wide_text;
	if (!(state & IS_COMPACT) || width > sizeof(uint32_t) || !read(units, string + text, length * width))
		return false;
	for (size_t i = 0; i < length; i++) {
		uint32_t character = 0;
		memcpy(&character, units + i * width, width);
		to = append_utf8(to, character);
	}
	*to = '\0';
	return true;
}

// Returns its offset in process_data.script_text, or 0. Hold the lock.
static uint32_t add_string(peek_function *read, uintptr_t string)
{
	uint32_t end = process.record->script_text_bytes + 1;
	char *text = process.data->script_text + end;
	if (end > SCRIPT_TEXT_BYTES - 4 * MOST_CHARACTERS - 1 || !read_string(text, read, string))
		return 0;
	uint32_t *known = &known_texts[string / sizeof(uintptr_t) % KNOWN_TEXTS];
	if (*known && text_equal(process.data->script_text + *known, text))
		return *known;
	process.record->script_text_bytes = end + strlen(text);
	return *known = end;
}

// Hold the lock.
static int line_of(peek_function *read, const uint8_t *code, long index)
{
	static uint8_t bytes[MOST_TABLE_BYTES];
	uintptr_t object = word_in(code, python.layout.code_line_table);
	struct line_table table = {bytes, MIN(read_word(read, object + OBJECT_LENGTH), sizeof(bytes)),
				   (int32_t)word_in(code, python.layout.code_first_line)};
	if (!read(bytes, object + BYTES_DATA, table.size))
		return table.first_line;
	return python.layout.code_instructions == NO_FIELD ? python_line_in_3_10(table, index)
							   : python_line_since_3_11(table, index);
}

// Hold the lock.
static uint32_t add_line(peek_function *read, const uint8_t *code, long index)
{
	uint32_t number = process.record->script_line_count + 1;
	if (number == MAX_SCRIPT_LINES)
		return NO_SCRIPT_LINE;
	struct script_line_record record = {.line = line_of(read, code, index),
					    .function_line =
						    (int32_t)word_in(code, python.layout.code_first_line)};
	record.file = add_string(read, word_in(code, python.layout.code_file));
	record.function = add_string(read, word_in(code, python.layout.code_name));
	if (!record.file || !record.function)
		return NO_SCRIPT_LINE;
	process.data->script_lines[number] = record;
	__atomic_store_n(&process.record->script_line_count, number, __ATOMIC_RELEASE);
	return number;
}

// A code object's address may be used again, so what it points to is part of the hash.
static uint64_t hash_of(uintptr_t address, const uint8_t *code, long index)
{
	const uint64_t parts[] = {address,
				  index,
				  word_in(code, python.layout.code_file),
				  word_in(code, python.layout.code_name),
				  word_in(code, python.layout.code_line_table),
				  (uint32_t)word_in(code, python.layout.code_first_line)};
	uint64_t hash = 0;
	for (size_t i = 0; i < ARRAY_LENGTH(parts); i++)
		hash = (hash ^ hash >> 32 ^ parts[i]) * 0x9e3779b97f4a7c15ul;
	return hash - hash % MAX_SCRIPT_LINES;
}

// The slot that has the hash, or else the free one for it.
static uint64_t *slot_for(uint64_t hash)
{
	for (uint64_t slot = hash >> 40;; slot++) {
		uint64_t known = __atomic_load_n(&known_lines[slot % KNOWN_SLOTS], __ATOMIC_ACQUIRE);
		if (!known || known - hash < MAX_SCRIPT_LINES)
			return &known_lines[slot % KNOWN_SLOTS];
	}
}

static uint32_t find_or_add_line(peek_function *read, uintptr_t address, const uint8_t *code, long index)
{
	uint64_t hash = hash_of(address, code, index),
		 known = __atomic_load_n(slot_for(hash), __ATOMIC_ACQUIRE);
	if (known - hash < MAX_SCRIPT_LINES)
		return known - hash;
	runtime_lock();
	uint64_t *slot = slot_for(hash);
	uint32_t number = *slot ? *slot - hash : add_line(read, code, index);
	if (number != NO_SCRIPT_LINE)
		__atomic_store_n(slot, hash + number, __ATOMIC_RELEASE);
	runtime_unlock();
	return number;
}

uint32_t python_walk_step(struct python_walk *walk)
{
	const struct python_layout *layout = &python.layout;
	uint8_t frame[FRAME_BYTES], code[CODE_BYTES];
	size_t frame_bytes = MAX(layout->frame_instruction + (int)sizeof(uintptr_t), layout->frame_owner + 1);
	bool is_read = walk->read(frame, walk->frame, frame_bytes);
	walk->frame = is_read ? word_in(frame, layout->frame_previous) : 0;
	if (!is_read || (layout->frame_owner != NO_FIELD && frame[layout->frame_owner] >= OWNED_BY_C))
		return NO_SCRIPT_LINE;
	// From 3.14 on, the low bits are a tag.
	uintptr_t address = align_down(word_in(frame, layout->frame_code), sizeof(uintptr_t));
	if (!walk->read(code, address, sizeof(code)) || word_in(code, OBJECT_TYPE) != python.code_type)
		return NO_SCRIPT_LINE;
	uintptr_t instruction = word_in(frame, layout->frame_instruction);
	long index = layout->code_instructions == NO_FIELD
			     ? (int32_t)instruction
			     : (long)(instruction - address - layout->code_instructions) / 2;
	return find_or_add_line(walk->read, address, code, index);
}

void python_forked(void)
{
	if (!python.runtime)
		return;
	process.record->python_mapping = python.mapping;
	discard_memory(known_lines, sizeof(known_lines));
	discard_memory(known_texts, sizeof(known_texts));
}
