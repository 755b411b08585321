#include "samples.h"

#include "instrument/huge_pages.h"
#include "instrument/resident_code.h"

static struct smaps parse(const char *text, size_t length)
{
	FILE *file = fmemopen((void *)text, length, "r");
	struct smaps parsed = smaps_parse(file);
	fclose(file);
	return parsed;
}

static void read_text(struct huge_pages *pages, const char *text, size_t length)
{
	struct smaps parsed = parse(text, length);
	huge_pages_find(pages, parsed);
	free(parsed.items);
}

static const char smaps[] = "1000-5000 r-xp 00000000 08:01 12 /bin/a-b\n"
			    "Rss:                   8 kB\n"
			    "AnonHugePages:         0 kB\n"
			    "200000-a00000 rw-p 00000000 00:00 0\n"
			    "Rss:                6144 kB\n"
			    "AnonHugePages:      4096 kB\n"
			    "a00000-2000000 rw-p 00000000 00:00 0 [heap]\n"
			    "Rss:               20000 kB\n"
			    "AnonHugePages:      2048 kB\n"
			    "40000000-80000000 rw-s 00000000 00:0f 7 /anon_hugepage (deleted)\n"
			    "Rss:                   0 kB\n"
			    "Private_Hugetlb: 1048576 kB\n";

static void mappings_that_are_mostly_huge_count(void **state)
{
	(void)state;
	struct huge_pages pages = {0};
	read_text(&pages, smaps, strlen(smaps));
	read_text(&pages, "\n", 1); // the process has ended
	assert_true(pages.is_known);
	assert_false(huge_pages_hold(&pages, 0x1000));
	assert_true(huge_pages_hold(&pages, 0x200000));
	assert_false(huge_pages_hold(&pages, 0xa00000));
	assert_true(huge_pages_hold(&pages, 0x7fffffff));
}

static void mappings_that_do_not_fit_the_list_count_as_small_pages(void **state)
{
	(void)state;
	enum { MAPPINGS = 2 * MOST_HUGE_RANGES, SPACING = 4 << 20 };
	char text[MAPPINGS * 64], *end = text;
	for (unsigned i = 0; i < MAPPINGS; i++)
		end += sprintf(end, "%x-%x\nRss: 2048 kB\nAnonHugePages: 2048 kB\n", i * SPACING,
			       i * SPACING + (2 << 20));
	struct huge_pages pages = {0};
	read_text(&pages, text, end - text);
	for (unsigned i = 0; i < MAPPINGS; i++)
		assert_int_equal(huge_pages_hold(&pages, (uint64_t)i * SPACING), i < MOST_HUGE_RANGES);
}

static void libraries_and_the_runtime_are_code_but_tables_and_data_files_are_not(void **state)
{
	(void)state;
	static const char text[] =
		"1000-2000 r--p 00000000 08:01 12 /lib/a.so\nRss: 1 kB\nVmFlags: rd mr\n"
		"2000-3000 r-xp 00001000 08:01 12 /lib/a.so\nRss: 2000 kB\nVmFlags: rd ex\n"
		"3000-4000 r--p 00002000 08:01 12 /lib/a.so\nRss: 900 kB\nVmFlags: rd mr\n"
		"4000-5000 rw-p 00003000 08:01 12 /lib/a.so\nRss: 12 kB\nAnonymous: 8 kB\n"
		"5000-6000 r--p 00000000 08:01 13 /data\nRss: 16 kB\nVmFlags: rd mr\n"
		"6000-7000 rw-p 00000000 00:00 0\nRss: 32 kB\nVmFlags: rd wr nr\n"
		"7000-8000 rw-p 00000000 00:00 0\nRss: 64 kB\nVmFlags: rd wr nr dd\n"
		"8000-9000 rw-s 00000000 00:01 7 /memfd:rlprof\nRss: 128 kB\n";
	struct smaps parsed = parse(text, strlen(text));
	assert_int_equal(resident_code_bytes(parsed, 7, 1 << 20), (1 + 2000 + 4 + 64 + 128) << 10);
	free(parsed.items);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(mappings_that_are_mostly_huge_count),
		cmocka_unit_test(mappings_that_do_not_fit_the_list_count_as_small_pages),
		cmocka_unit_test(libraries_and_the_runtime_are_code_but_tables_and_data_files_are_not),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
