#include "samples.h"

#include "instrument/huge_pages.h"

static void read_text(struct huge_pages *pages, const char *text, size_t length)
{
	FILE *file = fmemopen((void *)text, length, "r");
	huge_pages_read(pages, file);
	fclose(file);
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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(mappings_that_are_mostly_huge_count),
		cmocka_unit_test(mappings_that_do_not_fit_the_list_count_as_small_pages),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
