"""Code whose names are not in an ordinary table of symbols."""
import shutil
import unittest

from support import load_json, words
from test_functions import ADDS, PRELUDE, ROUNDS, TWO_FUNCTIONS, FunctionTest, flops_by_name, function_named

SYSTEM = "".join(f"#include <{name}.h>\n" for name in (
    "dlfcn", "fcntl", "stdint", "stdio", "stdlib", "string", "sys/mman", "sys/sendfile", "unistd")) + PRELUDE
# emit() puts a function of one flop at an address, and run() calls it.
JIT = SYSTEM + r"""
    static char *emit(char *code) { return memcpy(code, "\xf2\x0f\x58\xc0\xc3", 5); }
    static void run(char *code, int times) { while (times--) ((void (*)(void))code)(); }
    static char *new_page(void *at, int flags)
    {
        return mmap(at, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    }
    """


class StrippedFiles(FunctionTest):
    def addresses_of(self, program):
        lines = [line.split() for line in self.execute("nm", program).stdout.splitlines()]
        return {line[2].split(".")[0]: int(line[0], 16) for line in lines if len(line) == 3}

    def test_functions_are_told_apart_by_address(self):
        for flags, strip in (([], "-s"), (["-static"], "-s"), (["-no-pie", "-fno-pic"], "-s"), ([], "-x")):
            with self.subTest(flags=flags, strip=strip):
                program = self.build(TWO_FUNCTIONS, *flags)
                names = {name: f"program+{address:#x}" for name, address in self.addresses_of(program).items()}
                self.execute("strip", strip, program)
                self.assertEqual(flops_by_name(self.count(program)),
                                 {names["first"] if strip == "-s" else "first": ROUNDS, names["second"]: 2 * ROUNDS})

    def test_the_name_of_the_file_means_them_all_in_any_build(self):
        for name, flag, rounds in (("old.json", "-O1", "2 * ROUNDS"), ("new.json", "-O2", "5 * ROUNDS")):
            program = self.build(TWO_FUNCTIONS.replace("2 * ROUNDS", rounds), flag, "-s")
            result = self.count("--function", "[program]", program)
            (self.dir / "result.json").rename(self.dir / name)
        self.assertEqual(result["headline"]["flops"], 6 * ROUNDS)
        changes = self.rlprof("diff", "old.json", "new.json").stdout
        self.assertIn("program+*", changes)
        self.assertNotIn("+0x", changes)

    @unittest.skipUnless(shutil.which("xz"), "xz is not installed")
    def test_packed_symbols_add_to_the_exported_ones(self):
        program = self.build(TWO_FUNCTIONS, "-rdynamic")
        self.execute("sh", "-ec", "objcopy --only-keep-debug program mini; objcopy -S -w -K 'second*' mini; xz mini; strip program")
        packed = (self.dir / "mini.xz").read_bytes()
        for contents, is_whole in ((packed, True), (packed[:len(packed) // 2], False)):
            (self.dir / "mini.xz").write_bytes(contents)
            self.execute("objcopy", "--add-section", ".gnu_debugdata=mini.xz", program, "packed")
            flops = flops_by_name(self.count("./packed"))
            self.assertEqual((flops["first"], flops.get("second")), (ROUNDS, 2 * ROUNDS if is_whole else None))

    def test_folded_functions_answer_to_each_name(self):
        if not shutil.which("ld.gold"):
            self.skipTest("the gold linker is not installed")
        program = self.build(TWO_FUNCTIONS.replace("s -= x", "s += x").replace("static ", ""),
                             "-ffunction-sections", "-fuse-ld=gold", "-Wl,--icf=all")
        done, result = self.profile("--function", "second", program)
        self.assertEqual(result["headline"]["flops"], 3 * ROUNDS)
        self.assertEqual(function_named(result, "first")["other_names"], ["second"])
        self.assertIn("first and second share one copy of their code", words(done.stderr))
        saved = load_json(self.rlprof("report", "--json", "-", "--function", "sec*", "result.json").stdout)
        self.assertEqual(saved["headline"]["flops"], 3 * ROUNDS)


class MovedCode(FunctionTest):
    def test_text_keeps_its_names_in_other_memory(self):
        program = self.build(JIT + f"""
            KEEP __attribute__((section("hot"), aligned(4096))) double sweep(long n, double x) {ADDS}
            __asm__(".section hot; .balign 4096; .text");
            int main(int argc, char **argv)
            {{
                char *copy = memcpy(new_page(0, 0), sweep, 4096);
                int fd = memfd_create("text", 0);
                double (*call)(long, double) = sweep;
                switch (argv[1][0]) {{
                case 'r': mremap(copy, 4096, 4096, MREMAP_MAYMOVE | MREMAP_FIXED, sweep); break;
                case 'u': munmap(sweep, 4096); memcpy(new_page(sweep, MAP_FIXED), copy, 4096); break;
                case 'f': sink = write(fd, copy, 4096); mmap(sweep, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, fd, 0); break;
                case 'e': call = mremap(sweep, 4096, 4096, MREMAP_MAYMOVE | MREMAP_FIXED, copy); break;
                default: run(emit(new_page(sweep, MAP_FIXED)), ROUNDS); return 0;
                }}
                sink = call(ROUNDS, one);
            }}""", "-fno-toplevel-reorder")
        for way in ("remapped", "unmapped", "file", "elsewhere"):
            with self.subTest(way):
                self.assertEqual(flops_by_name(self.count(program, way)), {"sweep": ROUNDS})
        self.assertEqual(flops_by_name(self.count(program, "other code")), {"[generated code]": ROUNDS})

    def test_a_library_in_a_memory_file(self):
        self.build(f"double plugin(long n, double x) {ADDS}", "-g", "-shared", "-fPIC", name="plugin.so")
        program = self.build(SYSTEM + """
            int main(void)
            {
                char path[32];
                int fd = memfd_create("plugin", 0);
                sendfile(fd, open("plugin.so", O_RDONLY), 0, 1 << 30);
                sprintf(path, "/proc/self/fd/%d", fd);
                void *library = dlopen(path, RTLD_NOW);
                close(fd);
                sink = ((double (*)(long, double))dlsym(library, "plugin"))(ROUNDS, one);
            }""", "-ldl")
        plugin = function_named(self.count(program), "plugin")
        self.assertEqual((plugin["flops"], plugin["line"]), (ROUNDS, 1))


class GeneratedCode(FunctionTest):
    def test_each_process_has_its_own_perf_map(self):
        program = self.build(JIT + r"""
            int main(int argc, char **argv)
            {
                char path[32], *code = new_page(0, 0);
                sprintf(path, "/tmp/perf-%d.map", getpid());
                puts(path);
                fprintf(fopen(path, "w"), "%lx 5 JS:*%s /app.js:7:1\n", (long)code, argv[1]);
                run(emit(code), atoi(argv[2]));
                run(emit(code + 64), 5);
            }""")
        done, result = self.profile("sh", "-c", f"{program} left 100; {program} right 30; {program} left 1")
        self.execute("rm", *done.stdout.split())
        self.assertEqual(flops_by_name(result), {"left": 101, "right": 30, "[generated code]": 15})
        self.assertEqual([function_named(result, "left")[key] for key in ("file", "line")], ["/app.js", 7])

    def test_objects_that_are_registered_for_gdb(self):
        self.build('__asm__(".text; .type kernel, @function; kernel: .skip 5; .size kernel, 5");', "-c", name="object")
        program = self.build("#include <elf.h>\n" + JIT + """
            struct entry { struct entry *next, *previous; void *object; uint64_t size; } entry;
            struct { uint32_t version, action; struct entry *relevant, *first; } __jit_debug_descriptor = {1};
            static _Alignas(8) char object[1 << 16];
            int main(void)
            {
                char *code = new_page(0, 0);
                entry = (struct entry){&entry, 0, object, read(open("object", O_RDONLY), object, sizeof(object))};
                ((Elf64_Shdr *)(object + ((Elf64_Ehdr *)object)->e_shoff))[1].sh_addr = (long)code;
                __jit_debug_descriptor.first = &entry;
                run(emit(code), 1000);
                usleep(700000);
            }""")
        self.assertEqual(flops_by_name(self.count(program)), {"kernel": 1000})

    def test_the_report_says_how_to_get_names(self):
        program = self.build(JIT + """
            int main(void) { char *code = new_page(0, 0);
                memcpy(code, "\\xb9\\0\\0\\0\\x08\\xff\\xc9\\x75\\xfc\\xc3", 10); // counts %ecx down from 2^27
                run(code, 1); }""", name="node")
        self.assertIn("run node with --perf-basic-prof", words(self.profile(program)[0].stderr))
