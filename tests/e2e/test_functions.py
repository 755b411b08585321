"""Functions, loops and threads of real programs. Flops are exact, so they tell where work was put."""
import platform
import shutil
import unittest

from support import RlprofTest, load_json

ROUNDS = 100000
# Does exactly n flops.
ADDS = "{ double s = 0; for (long i = 0; i < n; i++) { __asm__ volatile(\"\" : \"+x\"(s)); s += x; } return s; }"
PRELUDE = f"#define ROUNDS {ROUNDS}\n#define KEEP __attribute__((noinline))\nvolatile double sink, one = 1;\n"
TWO_FUNCTIONS = PRELUDE + f"""
KEEP double first(long n, double x) {ADDS}
KEEP static double second(long n, double x) {ADDS.replace("s += x", "s -= x")}
int main(void) {{ sink = first(ROUNDS, one); sink = second(2 * ROUNDS, one); }}
"""


def flops_by_name(result):
    return {function["name"]: function["flops"] for function in result["functions"] if function["flops"]}


def function_named(result, name):
    return next(function for function in result["functions"] if function["name"] == name)


@unittest.skipUnless(platform.machine() == "x86_64", "functions come from instrumentation, which needs x86-64")
class FunctionTest(RlprofTest):
    def count(self, *arguments):
        done, result = self.profile("--backend", "instrument", *arguments)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assert_adds_up(result)
        return result

    def assert_adds_up(self, result):
        total, functions = result["total"], result["functions"]
        for key in ("flops", "core_bytes", "dram_bytes", "working_seconds"):
            rounding = 2 * len(functions) if key.endswith("bytes") else 0
            self.assertAlmostEqual(sum(function[key] for function in functions), total[key],
                                   delta=1e-3 * total[key] + rounding, msg=key)
        self.assertEqual(sum(thread["flops"] for thread in result["threads"]), total["flops"])

    def compile(self, compiler, file_name, text, *flags):
        if not shutil.which(compiler):
            self.skipTest(f"{compiler} is not installed")
        (self.dir / file_name).write_text(text)
        done = self.execute(compiler, "-O2", "-g", file_name, "-o", "program", *flags)
        if "-lomp" in done.stderr:
            self.skipTest("clang's OpenMP library is not installed")
        self.assertEqual(done.returncode, 0, done.stderr)
        return self.dir / "program"

    def line_of(self, text, words):
        return next(number for number, line in enumerate(text.splitlines(), 1) if words in line)


class Names(FunctionTest):
    def test_each_function_has_its_work_and_line_however_it_was_built(self):
        for flags in ([], ["-static"], ["-no-pie"], ["-gdwarf-4"], ["-gsplit-dwarf"], ["-gz"]):
            with self.subTest(flags):
                program = self.build(TWO_FUNCTIONS, "-g", *flags)
                result = self.count(program)
                self.assertEqual(flops_by_name(result), {"first": ROUNDS, "second": 2 * ROUNDS})
                second = function_named(result, "second")
                self.assertEqual((second["module"], second["file"], second["line"]),
                                 (str(program), f"{program}.c", self.line_of(TWO_FUNCTIONS, "double second")))

    def test_stripped_code_is_named_by_address_until_its_debug_file_is_there(self):
        for flags in ([], ["-Wl,--build-id=none"]):
            with self.subTest(flags):
                program = self.build(TWO_FUNCTIONS, "-g", *flags)
                self.execute("objcopy", "--only-keep-debug", program, "program.debug")
                self.execute("objcopy", "--strip-all", "--add-gnu-debuglink=program.debug", program)
                self.assertTrue(function_named(self.count(program), "first")["file"].endswith("program.c"))
                self.build(TWO_FUNCTIONS.replace("first", "stale"), "-g", "-O1", *flags, name="program.debug")
                self.assertEqual({name.split("+0x")[0] for name in flops_by_name(self.count(program))}, {"program"})

    def test_cpp_names_match_with_or_without_parameters(self):
        text = PRELUDE + f"""
            namespace md {{ template <int N> struct Pair {{ KEEP double force(long n, double x) const {ADDS} }}; }}
            int main() {{ sink = md::Pair<2>().force(ROUNDS, one); }}"""
        program = self.compile("g++", "pair.cpp", text)
        whole = "md::Pair<2>::force(long, double) const"
        self.assertEqual(flops_by_name(self.count(program)), {whole: ROUNDS})
        for name in (whole, "md::Pair<2>::force", "Pair::force", "force", "md::*"):
            chosen = load_json(self.rlprof("report", "--json", "-", "--function", name, "result.json").stdout)
            self.assertEqual(chosen["headline"]["flops"], ROUNDS, name)

    def test_fortran_procedures(self):
        body = "real(8) :: a(100000)\n a = a + 1.5d0\n end subroutine\n"
        text = (f"module grid\ncontains\nsubroutine sweep(a)\n{body}end module\nsubroutine relax(a)\n{body}"
                "use grid\nreal(8), save :: a(100000)\ncall sweep(a)\ncall relax(a)\nif (a(7) < 0) stop 1\nend\n")
        flops = flops_by_name(self.count(self.compile("gfortran", "grid.f90", text, "-fno-inline", "-fno-ipa-icf")))
        self.assertEqual((flops["grid::sweep"], flops["relax"]), (100000, 100000))

    def test_openmp_bodies_belong_to_their_function(self):
        text = PRELUDE + """double a[ROUNDS];
            KEEP void smooth(double x)
            {
            #pragma omp parallel for num_threads(2)
                for (int i = 0; i < ROUNDS; i++)
                    a[i] += x;
            }
            int main(void) { smooth(one); }"""
        for compiler in ("gcc", "clang"):
            with self.subTest(compiler):
                smooth = function_named(self.count(self.compile(compiler, "smooth.c", text, "-fopenmp")), "smooth")
                self.assertEqual(smooth["flops"], ROUNDS)
                self.assertIn(smooth["loops"][0]["line"] - self.line_of(text, "#pragma"), (0, 1, 2))

    def test_the_shortest_alias_names_a_function_whatever_its_version(self):
        aliases = '__asm__(".symver first, exq@@VERSION_1.0");'
        (self.dir / "versions").write_text("VERSION_1.0 { };")
        program = self.compile("cc", "program.c", TWO_FUNCTIONS + aliases, "-Wl,--version-script=versions")
        self.assertEqual(flops_by_name(self.count(program)), {"exq": ROUNDS, "second": 2 * ROUNDS})

    def test_odd_names_stay_text(self):
        program = self.build(TWO_FUNCTIONS, "-g")
        odd = b"=<b>&\x1b[31m\xff%s".decode(errors="surrogateescape")
        self.execute("objcopy", "--redefine-sym", f"first={odd}", program)
        done, result = self.profile("--function", "=*", program)
        self.assertEqual(flops_by_name(result)["=<b>&\x1b[31m\\xff%s"], ROUNDS)
        complaint = self.rlprof("report", "--function", "missing", "result.json").stderr
        self.assertIn("'=<b>&\\x1b[31m\\xff%s'", complaint)
        self.assertNotIn("\x1b", done.stderr + complaint)


class Loops(FunctionTest):
    def test_each_loop_has_its_own_work_and_line(self):
        text = PRELUDE + """
            static inline double scale(double s, long n, double x)
            {
                for (long i = 0; i < n; i++) // inlined
                    s *= x;
                return s;
            }
            KEEP double nest(long n, double x)
            {
                double s = 0;
                for (long j = 0; j < n; j++) { // outer
                    for (long i = 0; i < 300 + j % 2; i++) // inner
                        s += x;
                    sink = s;
                }
                return scale(s, 1000 * n, x);
            }
            int main(void) { sink = nest(one * 200, one); }"""
        for compiler in ("gcc", "clang"):
            with self.subTest(compiler):
                nest = function_named(self.count(self.compile(compiler, "nest.c", text)), "nest")
                loops = {loop["line"]: loop for loop in nest["loops"]}
                inner, inlined = loops[self.line_of(text, "// inner")], loops[self.line_of(text, "// inlined")]
                self.assertAlmostEqual(inner["flops"], 60100, delta=1700)
                self.assertAlmostEqual(inlined["flops"], 200000, delta=10)
                self.assertEqual((inner["name"], inlined["name"]), (None, "scale"))
                self.assertLessEqual(sum(loop["flops"] for loop in nest["loops"]), nest["flops"])


class Mappings(FunctionTest):
    def test_libraries_that_take_turns_at_one_address(self):
        for name in ("left", "right"):
            self.build(f"double {name}(long n, double x) {ADDS}", "-shared", "-fPIC", name=f"{name}.so")
        program = self.build("#include <dlfcn.h>\n" + PRELUDE + """
            static void run(const char *path, const char *name, long n)
            {
                void *library = dlopen(path, RTLD_NOW);
                sink = ((double (*)(long, double))dlsym(library, name))(n, one);
                dlclose(library);
            }
            int main(void) { for (int i = 0; i < 3; i++) { run("./left.so", "left", 1000); run("./right.so", "right", 10); } }
            """, "-ldl")
        self.assertEqual(flops_by_name(self.count(program)), {"left": 3000, "right": 30})

    def test_children_add_to_the_same_functions(self):
        program = self.build("#include <sys/wait.h>\n#include <unistd.h>\n" + PRELUDE + f"""
            KEEP double work(long n, double x) {ADDS}
            int main(int argc, char **argv)
            {{
                sink = work(ROUNDS, one);
                if (argc == 1 && fork() == 0) {{
                    sink = work(ROUNDS, one);
                    execl(argv[0], argv[0], "again", NULL);
                }}
                wait(NULL);
            }}""")
        result = self.count(program)
        self.assertEqual(flops_by_name(result), {"work": 3 * ROUNDS})
        self.assertEqual(sorted(thread["flops"] for thread in result["threads"]), [ROUNDS, 2 * ROUNDS])

    def test_generated_code(self):
        program = self.build(r"""#include <string.h>
            #include <sys/mman.h>
            int main(void)
            {
                char *code = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
                memcpy(code, "\xf2\x0f\x58\xc0\xc3", 5); // addsd, ret
                for (int i = 0; i < 1000; i++)
                    ((void (*)(void))code)();
            }""")
        self.assertEqual(flops_by_name(self.count(program)), {"[generated code]": 1000})

    def test_a_program_that_is_overwritten_gets_no_wrong_names(self):
        self.build(TWO_FUNCTIONS)
        self.build(TWO_FUNCTIONS.replace("first", "wrong"), "-O1", name="other")
        for script in ("./copy; cat other >copy", "./copy; : >copy", "./copy; rm copy"):
            with self.subTest(script):
                shutil.copy(self.dir / "program", self.dir / "copy")
                self.assertIn(set(flops_by_name(self.count("sh", "-c", script))), ({"[copy]"}, {"first", "second"}))


class Threads(FunctionTest):
    def test_threads_are_told_apart_even_if_they_never_overlap(self):
        program = self.build("#include <pthread.h>\n#include <stdlib.h>\n" + PRELUDE + f"""
            KEEP double work(long n, double x) {ADDS}
            static void *start(void *n) {{ sink = work((long)n * 100, one); return 0; }}
            int main(int argc, char **argv)
            {{
                pthread_t thread;
                for (long i = 1; i <= atoi(argv[1]); i++) {{
                    pthread_create(&thread, 0, start, (void *)i);
                    pthread_join(thread, 0);
                }}
            }}""", "-pthread")
        self.assertEqual(sorted(thread["flops"] for thread in self.count(program, 3)["threads"]), [0, 100, 200, 300])
        self.assertEqual(self.count(program, 200)["total"]["flops"], 100 * 200 * 201 // 2)


class Headline(FunctionTest):
    def test_a_function_leads_the_report_and_the_saved_result(self):
        done, result = self.profile("--verbose", "--function", "second", self.build(TWO_FUNCTIONS))
        self.assertRegex(done.stderr, r"\nFunction second\b")
        self.assertIn("200 kFlop", done.stderr)
        self.assertEqual((result["headline"]["function"], result["headline"]["flops"], result["total"]["flops"]),
                         ("second", 2 * ROUNDS, 3 * ROUNDS))
        self.assertEqual(self.rlprof("report", "--verbose", "result.json").stdout.strip(), done.stderr.strip())

    def test_a_small_function_is_listed_when_it_is_asked_for(self):
        result = self.count("--function", "__libc_start_main", self.build(TWO_FUNCTIONS))
        self.assertGreater(result["headline"]["core_bytes"], 0)

    def test_a_saved_result_says_where_a_small_function_went(self):
        self.count(self.build(TWO_FUNCTIONS))
        for command in (["report", "--function", "exit"], ["check", "--gate", "flops(exit) <= 1"]):
            done = self.rlprof(*command, "result.json")
            self.assertNotEqual(done.returncode, 0)
            self.assertIn("[other]", done.stdout + done.stderr)

    def test_a_missing_function_costs_only_the_headline(self):
        done, result = self.profile("--function", "secnod", self.build(TWO_FUNCTIONS))
        self.assertEqual((done.returncode, result["headline"], result["total"]["flops"]), (125, None, 3 * ROUNDS))
        self.assertRegex(done.stderr, "no function matches 'secnod'.*'second'")

    def test_what_cannot_work_is_refused_before_the_run(self):
        for options in (["--function", "f", "--region", "r"], ["--function="]):
            done = self.rlprof(*options, "touch", "ran")
            self.assertEqual((done.returncode, (self.dir / "ran").exists()), (125, False), options)

    def test_several_runs_still_add_up(self):
        program = self.build(TWO_FUNCTIONS)
        for options in (["--repeat", 3], ["--exact"]):
            self.assertEqual(flops_by_name(self.count(*options, program)), {"first": ROUNDS, "second": 2 * ROUNDS})
