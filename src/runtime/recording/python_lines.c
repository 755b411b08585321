#include "runtime/recording/python_lines.h"

// Each pair has a length in bytes, and a change of line. A code unit is two bytes.
int python_line_in_3_10(struct line_table table, long index)
{
	enum { NO_LINE = -128 };
	unsigned line = table.first_line;
	long end = 0;
	for (size_t at = 0; at + 1 < table.size && end <= 2 * index; at += 2) {
		int change = table.bytes[at + 1] - (table.bytes[at + 1] >= 128 ? 256 : 0);
		end += table.bytes[at];
		line += change == NO_LINE ? 0 : change;
	}
	return (int)line;
}

// Six bits a byte, the lowest first, with a seventh that says that more follow. The lowest of all is the
// sign.
static int signed_number_at(struct line_table table, size_t at)
{
	enum { BITS = 6, HAS_MORE = 1 << BITS };
	unsigned number = 0;
	for (int shift = 0; at < table.size && shift < 30; at++, shift += BITS) {
		number |= (table.bytes[at] & (HAS_MORE - 1u)) << shift;
		if (!(table.bytes[at] & HAS_MORE))
			break;
	}
	return number & 1 ? -(int)(number / 2) : (int)(number / 2);
}

// Only an entry's first byte has the top bit. It holds the entry's form, and its length in code units less
// one.
int python_line_since_3_11(struct line_table table, long index)
{
	enum { STARTS_ENTRY = 0x80, ONE_LINE = 10, NO_COLUMNS = 13, LONG = 14 };
	unsigned line = table.first_line;
	long end = 0;
	for (size_t at = 0; at < table.size && end <= index; at++) {
		if (!(table.bytes[at] & STARTS_ENTRY))
			continue;
		int form = table.bytes[at] >> 3 & 0xf;
		end += (table.bytes[at] & 7) + 1;
		if (form == NO_COLUMNS || form == LONG)
			line += signed_number_at(table, at + 1);
		else if (form >= ONE_LINE && form < NO_COLUMNS)
			line += form - ONE_LINE;
	}
	return (int)line;
}
