"""Ranks of MPI and Slurm jobs, and `rlprof report` on their files."""
import copy
import json
import os
import pty
import random
import shlex
import shutil
import subprocess
import unittest
from pathlib import Path

from pmu_hardware import Hardware, SimulatedTest, phase
from support import MACHINE, RLPROF, ROOT, RlprofTest, load_json, words

SAMPLE = json.loads((ROOT / "tests/data/result-parts-format1.json").read_text())
DOT = """#include <mpi.h>
int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    volatile double sum = 0;
    for (int i = 0; i < 1000000 * (1 + 2 * rank); i++) sum += 1;
    return MPI_Finalize();
}"""


def slurm_task(rank, size=4, **more):
    return dict(SLURM_PROCID=str(rank), SLURM_STEP_NUM_TASKS=str(size), SLURM_JOB_ID="77", SLURM_STEP_ID="3", **more)


def proc_stat(ticks: int) -> str:
    return "cpu 0 0 0\n" + "".join(f"cpu{cpu} {ticks * (cpu in (0, 4))} 0 0 9\n" for cpu in range(8)) + "intr 1"


# A program that copies the second over the first shows five seconds of work on each socket.
BOTH_SOCKETS_GET_BUSY = {"/proc/stat": proc_stat(0), "/later": proc_stat(500)}


def roof(result, threads, level="dram", access="read"):
    return next(row["gb_per_s"] for row in result["machine"]["memory"]
                if (row["threads"], row["level"], row["access"]) == (threads, level, access))


class Merging(RlprofTest):
    def save(self, rank, size=4, per_node=2, name=None, job="a", **changes):
        result = {**copy.deepcopy(SAMPLE), "rank": rank, "host": f"node{rank // per_node}",
                  "cpus": str(rank % per_node), "job": {"id": job, "size": size}, **changes}
        result["total"]["working_seconds"] = result["total"]["seconds"]
        name = name or f"out.{rank}.json"
        (self.dir / name).write_text(json.dumps(result))
        return name

    def edit(self, name, change):
        result = json.loads((self.dir / name).read_text())
        change(result)
        (self.dir / name).write_text(json.dumps(result))

    def merge(self, *arguments):
        done = self.rlprof("report", "--verbose", "--json", "-", *arguments)
        self.assertEqual(done.returncode, 0, done.stderr)
        return words(done.stderr), load_json(done.stdout)

    def refusal(self, *arguments):
        done = self.rlprof("report", "--json", "job.json", *arguments)
        self.assertEqual(done.returncode, 125, done.stderr)
        self.assertFalse((self.dir / "job.json").exists())
        return done.stderr

    def test_work_adds_up_and_time_does_not(self):
        report, job = self.merge(*(self.save(rank) for rank in range(4)))
        one, total = SAMPLE["total"], job["total"]
        self.assertEqual([total[key] for key in ("flops", "dram_bytes", "seconds")],
                         [4 * one["flops"], 4 * one["dram_bytes"], one["seconds"]])
        self.assertEqual([(node["host"], node["ranks"], node["cores"], node["flops"]) for node in job["job"]["nodes"]],
                         [(host, 2, 2, 2 * one["flops"]) for host in ("node0", "node1")])
        self.assertEqual((job["rank"], job["host"], job["incomplete"]), (None, None, False))
        self.assertIn("4 ranks on 2 nodes", report)
        self.assertIn("node1", report)

    def test_the_roof_is_that_of_the_cores_held_on_each_node(self):
        for per_node, cpus, cores, expected in ((2, None, 4, 2 * roof(SAMPLE, 2)), (1, "0-1", 4, 4 * roof(SAMPLE, 1)),
                                                (2, "0", 2, 2 * roof(SAMPLE, 1))):
            changes = {"cpus": cpus} if cpus else {}
            report, job = self.merge(*(self.save(rank, per_node=per_node, **changes) for rank in range(4)))
            self.assertAlmostEqual(roof(job, cores), expected)
            self.assertNotIn("scaled up", report)

    def test_roofs_for_too_few_cores_are_called_out(self):
        report, job = self.merge(*(self.save(rank, per_node=4) for rank in range(4)))
        self.assertAlmostEqual(roof(job, 4), 2 * roof(SAMPLE, 2))
        self.assertIn("scaled up", report)

    def test_traffic_past_the_roof_has_both_of_its_causes_named(self):
        names = [self.save(rank, 2) for rank in range(2)]
        for name in names:
            self.edit(name, lambda result: result["source"]["cache"].update(l3=16 << 20))
        self.assertNotIn("more L3", self.merge(*names)[0])
        for name in names:
            self.edit(name, lambda result: result["functions"][0].update(dram_bytes=1e12, dram_bytes_range=[1e12, 1e12]))
        self.assertRegex(self.merge(*names)[0], "--cache 32K,512K,32768K.*machine --force")

    def test_files_that_are_read_after_the_merge_has_begun_are_added_and_checked(self):
        names = [self.save(rank, 14) for rank in range(14)]
        merged = self.merge(*names)[1]["functions"][0]
        self.assertEqual(merged["flops"], 14 * SAMPLE["functions"][0]["flops"])
        self.assertEqual(merged["bound"], self.merge(*names[:2])[1]["functions"][0]["bound"])
        self.edit(names[-1], lambda result: result["functions"][0].update(flops="many"))
        self.assertIn("""'out.13.json': the value of "flops" in row 1 of "functions" is not valid""", self.refusal(*names))

    def test_functions_loops_and_regions_merge_by_name(self):
        names = [self.save(rank, 2) for rank in range(2)]
        self.edit(names[1], lambda result: result["functions"][-1].update(name="only_here"))
        job = self.merge(*names)[1]
        merged = {function["name"]: function for function in job["functions"]}
        first, last = SAMPLE["functions"][0], SAMPLE["functions"][-1]
        self.assertEqual(merged[first["name"]]["flops"], 2 * first["flops"])
        self.assertAlmostEqual(merged[first["name"]]["seconds"], first["seconds"])
        self.assertEqual([loop["flops"] for loop in merged[first["name"]]["loops"]],
                         [2 * loop["flops"] for loop in first["loops"]])
        self.assertAlmostEqual(merged["only_here"]["seconds"], last["seconds"] / 2)
        self.assertEqual([(region["name"], region["calls"], region["seconds"]) for region in job["regions"]],
                         [(region["name"], 2 * region["calls"], region["seconds"]) for region in SAMPLE["regions"]])

    def test_imbalance_names_the_rank(self):
        names = [self.save(rank) for rank in range(4)]
        self.edit(names[2], lambda result: result["total"].update(flops=5 * SAMPLE["total"]["flops"]))
        report, job = self.merge(*names)
        self.assertEqual((job["job"]["flops_imbalance"], job["job"]["time_imbalance"]), (2.5, 1))
        self.assertIn("flops 2.50x the mean on rank 2 at node1", report)

    def test_ranks_that_wait_keep_their_cores_and_time_in_mpi_is_named(self):
        names = [self.save(rank) for rank in range(4)]
        for name in names:
            self.edit(name, lambda result: result["total"].update(working_seconds=0.1))
            self.edit(name, lambda result: result["functions"][0].update(module="/lib/libmpi.so.40", seconds=0.5))
        report, job = self.merge(*names)
        self.assertEqual(job["total"]["roof_threads"], 4)
        self.assertIn("25% of the time is inside MPI", report)

    def test_the_order_of_many_files_does_not_matter(self):
        names = [self.save(rank, 70) for rank in range(70)]
        expected = self.merge(*names)[0]
        random.Random(1).shuffle(names)
        self.assertEqual(self.merge(*names)[0], expected)

    def test_a_saved_job_shows_what_the_merge_did(self):
        report, _ = self.merge(*(names := [self.save(rank) for rank in range(4)]))
        self.rlprof("report", "--json", "job.json", *names)
        self.assertEqual(self.merge("job.json")[0], report)

    def test_another_machine_stands_for_each_node(self):
        self.rlprof("model", "--ghz", 2, "--cores", 2, "--flops-per-cycle", 16, "--bandwidth", 100, "--json", "paper.json")
        job = self.merge("--machine", "paper.json", *(self.save(rank) for rank in range(4)))[1]
        self.assertEqual(job["total"]["resources"]["dram"]["roof"], 200)

    def test_the_core_is_kept_unless_the_nodes_have_different_cpus(self):
        machine = {**SAMPLE["machine"], "core": load_json((ROOT / "tests/data/core-format1.json").read_text())}
        files = [self.save(rank, size=2, per_node=1, machine=machine) for rank in range(2)]
        self.assertEqual(self.merge(*files)[1]["machine"]["core"], machine["core"])
        self.edit(files[1], lambda result: result["machine"].update(cpu="Another CPU"))
        self.assertNotIn("core", self.merge(*files)[1]["machine"])

    def test_missing_ranks_are_named(self):
        report, job = self.merge(*(self.save(rank, 9) for rank in (0, 2, 6)))
        self.assertIn("Ranks 1, 3-5, 7-8 are missing", report)
        self.assertTrue(job["incomplete"])

    def test_a_check_names_missing_ranks(self):
        done = self.rlprof("check", "--gate", "flops > 1", self.save(0, 3), self.save(2, 3))
        self.assertEqual(done.returncode, 125)
        self.assertIn("Rank 1 is missing", done.stdout)

    def test_a_rank_against_a_whole_job_is_told_to_check_the_job(self):
        names = [self.save(rank, 2) for rank in range(2)]
        self.rlprof("check", "--baseline", "base", "--update-baseline", *names)
        done = self.rlprof("check", "--baseline", "base", names[0])
        self.assertEqual(done.returncode, 125)
        self.assertIn("all of the files to 'rlprof check'", done.stderr)

    def test_repeated_ranks_are_named(self):
        names = [self.save(0), self.save(1), self.save(1, name="copy.json")]
        self.assertIn("rank 1 is in 'copy.json' and 'out.1.json'", self.refusal(*names))
        self.assertIn("repeated", self.refusal(names[0], names[0]))

    def test_foreign_files_are_named_even_when_first(self):
        own = [self.save(1), self.save(2)]
        for foreign in (self.save(0, job="b"), self.save(5, size=8), str(MACHINE),
                        str(ROOT / "tests/data/result-format1.json")):
            self.assertIn(f"'{foreign}' is not a rank of the same job", self.refusal(foreign, *own))

    def test_without_an_id_the_program_tells_jobs_apart(self):
        names = [self.save(0, job=None), self.save(1, job=None), self.save(2, job=None, command=["other"])]
        self.assertIn("'out.2.json' is not a rank", self.refusal(*names))

    def test_an_output_whose_name_was_forgotten_replaces_no_rank(self):
        for size in (2, 4):
            names = [self.save(rank, size) for rank in range(size)]
            saved = (self.dir / names[0]).read_text()
            for command in (["report", "--json"], ["report", "--csv"], ["check", "--gate", "flops > 1", "--junit"]):
                done = self.rlprof(*command, *names)
                self.assertEqual((done.returncode, (self.dir / names[0]).read_text()), (125, saved))
                self.assertIn("a rank's result", done.stderr)

    def test_gates_know_how_many_ranks_they_judge(self):
        self.assertIn("rank 0 alone, of 4", words(self.rlprof("check", "--gate", "flops > 1", self.save(0)).stdout))
        self.rlprof("check", "--baseline", "base", "--update-baseline", *(self.save(rank, 2) for rank in range(2)))
        done = self.rlprof("check", "--baseline", "base", "--gate", "gflops >= baseline", *map(self.save, range(4)))
        self.assertEqual(done.returncode, 125)
        self.assertIn("numbers of ranks (2, then 4)", done.stderr)

    def test_a_cut_file_is_named(self):
        (self.dir / "cut.json").write_text('{"format": 1, "comm')
        self.assertIn("'cut.json'", self.refusal(self.save(0), self.save(1), "cut.json"))

    def test_one_rank_of_two_jobs_is_a_comparison(self):
        done = self.rlprof("report", self.save(0, name="before.json"), self.save(0, name="after.json", job="b"))
        self.assertEqual((done.returncode, done.stdout.count("(rank 0)")), (0, 2))

    def test_a_failed_rank_fails_the_job_and_like_notes_are_given_once(self):
        names = [self.save(rank, notes=[f"It lost {rank}.5 s."], exit_status=9 * (rank == 3)) for rank in range(4)]
        report, job = self.merge(*names)
        self.assertEqual(job["exit_status"], 9)
        self.assertEqual(job["notes"], ["Rank 0, and 3 more like it: It lost 0.5 s.", "Rank 3: It ended with status 9."])

    def test_odd_hosts_and_cpu_lists_do_no_harm(self):
        report, job = self.merge(self.save(0, 2, host="a\x1b[2J", cpus="4000000000"), self.save(1, 2, cpus="-1"))
        self.assertNotIn("\x1b", report)
        self.assertEqual([node["cores"] for node in job["job"]["nodes"]], [1, 1])


class Ranks(RlprofTest):
    def task(self, variables, *arguments):
        return self.rlprof("--machine", MACHINE, *arguments, env={**self.env, **variables})

    def test_only_the_first_rank_prints_a_report(self):
        first, second = (self.task(slurm_task(rank), "--json", "out.%r.json", "true") for rank in (0, 1))
        self.assertIn("one rank of 4", words(first.stderr))
        self.assertEqual((second.returncode, second.stderr), (0, ""))
        self.assertEqual(load_json((self.dir / "out.1.json").read_text())["job"], {"id": "77.3", "size": 4})

    def test_a_rank_with_no_output_prints_one_line(self):
        self.assertRegex(self.task(slurm_task(2), "true").stderr, r"\Arlprof: rank 2: .*GInstr/s.*\n\Z")

    def test_a_rank_keeps_only_the_loops_that_matter(self):
        program = self.build("""int main(void) {
            volatile double sum = 0;
            for (int i = 0; i < 50000000; i++) sum += 1;
            return 0;
        }""")
        result = self.profile("--backend", "instrument", program, env={**self.env, **slurm_task(0)})[1]
        loops = [loop for function in result["functions"] for loop in function["loops"]]
        self.assertAlmostEqual(sum(loop["flops"] for loop in loops), 5e7, delta=100)
        for loop in loops:
            self.assertTrue(any(loop[key] > 0.9e-3 * result["total"][key] for key in ("seconds", "flops", "int_ops", "dram_bytes")), loop)

    def test_a_batch_script_is_no_rank(self):
        batch = dict(SLURM_PROCID="0", SLURM_NTASKS="8", SLURM_JOB_ID="77", ENVIRONMENT="BATCH")
        result = self.profile("true", env={**self.env, **batch})[1]
        self.assertEqual((result["rank"], result["job"]), (None, None))

    def test_ranks_that_are_given_one_name_each_get_a_file(self):
        (self.dir / "run1.d").mkdir()
        first, second = (self.task(slurm_task(rank, 2), "--json", "run1.d/v1.json", "--csv", "run1.d/100%%r", "true") for rank in (0, 1))
        self.assertEqual((first.returncode, second.returncode), (0, 0))
        self.assertEqual({path.name for path in (self.dir / "run1.d").iterdir()}, {"v1.json", "v1.rank1.json", "100%r", "100%r.rank1"})
        self.assertIn("those after rank 0 write 'run1.d/v1.rank%r.json', ", words(first.stderr))
        job = load_json(self.rlprof("report", "--json", "-", "run1.d/v1.json", "run1.d/v1.rank1.json").stdout)
        self.assertEqual((len(job["job"]["ranks"]), job["notes"]), (2, []))

    def test_streams_and_names_that_differ_by_rank_are_kept(self):
        for name, ranks_on_node, kept in (("-", 2, True), ("/dev/null", 2, True), ("%p.json", 2, True),
                                          ("%h.json", 1, True), ("%h.json", 2, False)):
            with self.subTest(name, ranks_on_node=ranks_on_node):
                done = self.task(slurm_task(1, MPI_LOCALNRANKS=str(ranks_on_node)), "--json", name, "--output", "-", "true")
                self.assertEqual((done.returncode, "after rank 0" in words(done.stdout)), (0, not kept))

    def rank_under_task(self, job_control: str, has_terminal: bool, variables: str = "", **inherited: str) -> int | None:
        """The rank of an rlprof that a shell runs, where that shell is task 0 and --pty has left its mark."""
        controller, terminal = pty.openpty()
        self.addCleanup(os.close, controller)
        self.addCleanup(os.close, terminal)
        command = shlex.join([RLPROF, "--machine", str(MACHINE), "--json", "task.json", "true"])
        done = self.execute("bash", "-c", f"set {job_control}; export SLURM_TASK_PID=$$; {variables} {command}; exit $?",
                            env={**self.env, **slurm_task(0, SLURM_PTY_PORT="1"), **inherited}, start_new_session=True,
                            stdin=terminal if has_terminal else subprocess.DEVNULL)
        self.assertEqual(done.returncode, 0, done.stderr)
        return load_json((self.dir / "task.json").read_text())["rank"]

    def test_a_command_typed_into_sruns_shell_is_no_rank(self):
        self.assertIsNone(self.rank_under_task("-m", has_terminal=True))
        self.assertIsNone(self.rank_under_task("-m", has_terminal=True, PMI_RANK="0"))

    def test_scripts_steps_and_mpi_jobs_under_that_shell_are_ranks(self):
        self.assertEqual(self.rank_under_task("+m", has_terminal=True), 0)
        self.assertEqual(self.rank_under_task("-m", has_terminal=False), 0)
        self.assertEqual(self.rank_under_task("-m", True, "PMIX_RANK=0"), 0)
        self.assertEqual(self.rank_under_task("-m", True, "MPI_LOCALNRANKS=2", PMI_RANK="0"), 0)

    def test_what_cannot_work_is_refused(self):
        self.assertIn("srun rlprof", self.task({}, "srun", "app").stderr)
        done = self.task(dict(OMPI_COMM_WORLD_RANK="0", OMPI_COMM_WORLD_SIZE="2"), "--repeat", 2, "true")
        self.assertEqual(done.returncode, 125)
        self.assertIn("MPI rank", done.stderr)

    def test_ranks_share_the_simulated_last_cache(self):
        def last_cache(**variables):
            result = self.profile("--backend", "instrument", "true", env={**self.env, **variables})[1]
            return result["source"]["cache"]["l3"]
        alone = last_cache()
        if not alone:
            self.skipTest("this machine has no L3")
        crowded = slurm_task(0, 2048, SLURM_NODEID="2", SLURM_STEP_TASKS_PER_NODE="1(x2),1024")
        self.assertLess(last_cache(**crowded), alone)
        self.assertEqual(last_cache(**{**crowded, "SLURM_NODEID": "1"}), alone)


@unittest.skipUnless(shutil.which("mpicc") and shutil.which("ompi_info"), "needs Open MPI")
class OpenMpi(RlprofTest):
    def test_rlprof_counts_the_same_inside_and_outside_mpirun(self):
        self.env.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")
        (self.dir / "dot.c").write_text(DOT)
        self.assertEqual(self.execute("mpicc", "-O2", "dot.c", "-o", "dot").returncode, 0)
        mpirun = ["mpirun", "--oversubscribe", "--mca", "pml", "ob1", "--mca", "btl", "self,vader", "-n", 2]
        done = self.execute(*mpirun, RLPROF, "--machine", MACHINE, "--json", "out.%r.json", "./dot")
        self.assertEqual((done.returncode, done.stderr.count("\n  Run ")), (0, 1), done.stderr)
        job = load_json(self.rlprof("report", "--json", "-", "out.0.json", "out.1.json").stdout)
        # MPI's libraries add flops of their own, and no fixed number: UCX polls a clock in floating point.
        ranks = [load_json((self.dir / f"out.{rank}.json").read_text())["total"]["flops"] for rank in (0, 1)]
        self.assertAlmostEqual(job["job"]["flops_imbalance"], max(ranks) / (sum(ranks) / 2), delta=0.001)
        self.assertEqual((job["job"]["size"], job["total"]["flops"]), (2, sum(ranks)))
        for result in (job, self.profile(*mpirun, "./dot")[1]):
            self.assertEqual([row["flops"] for row in result["functions"] if (row["name"], Path(row["module"] or "").name) == ("main", "dot")], [4e6])
            self.assertGreaterEqual(result["total"]["flops"], 4e6)


@unittest.skipUnless(shutil.which("mpiexec.hydra"), "needs MPICH")
class Mpich(RlprofTest):
    def test_a_job_whose_ranks_are_given_one_name_runs_to_its_end(self):
        launcher = shutil.which("mpiexec.hydra")
        compiler = shutil.which("mpicc.mpich") or os.path.join(os.path.dirname(launcher), "mpicc")
        libraries = os.path.join(os.path.dirname(compiler), "../lib")
        (self.dir / "dot.c").write_text(DOT)
        self.assertEqual(self.execute(compiler, "-cc=cc", "-O2", "dot.c", "-o", "dot", f"-Wl,-rpath,{libraries}").returncode, 0)
        done = self.execute(launcher, "-n", 2, RLPROF, "--machine", MACHINE, "--json", "same.json", "./dot")
        self.assertEqual(done.returncode, 0, done.stderr)
        job = load_json(self.rlprof("report", "--json", "-", "same.json", "same.rank1.json").stdout)
        self.assertEqual((job["job"]["size"], job["incomplete"]), (2, False))
        # MPICH does some arithmetic of its own.
        self.assertGreaterEqual(job["total"]["flops"], 4e6)


class OneRankReadsTheUncore(SimulatedTest):
    """Rank 0 is on the first socket and rank 1 on the second. Each moves 1 GB, and keeps its socket busy for 5 s."""

    def run_rank(self, rank: int, launcher_cpus: tuple[int, ...] = (0, 4)) -> dict:
        hardware = Hardware("spr", sockets=2)
        hardware.allowed = [4 * rank]
        hardware.files.update(BOTH_SOCKETS_GET_BUSY)
        self.install(hardware, phase({"fp64.0": 1e8, "dram_read": 1e9}, 4 * rank),
                     phase({"dram_read": 1e9}, 4 - 4 * rank, foreign=True), launcher_allowed=launcher_cpus)
        self.env.update(slurm_task(rank, 2, SLURM_LOCALID=str(rank)))
        done = self.rlprof("--backend", "pmu", "--machine", MACHINE, "--json", "-",
                           "cp", self.root / "later", self.root / "proc/stat")
        result = load_json(done.stdout)
        result["total"].update(seconds=5, seconds_range=[5, 5], working_seconds=5)
        return result

    def merge(self, *results: dict) -> tuple[dict, set[str]]:
        for number, result in enumerate(results):
            (self.dir / f"{number}.json").write_text(json.dumps(result))
        job = load_json(self.rlprof("report", "--json", "-", *(f"{number}.json" for number in range(len(results)))).stdout)
        # The simulated counters cannot be sampled.
        return job, {note["code"] for note in job["note_codes"]} - {"cpu-caveat", "no-precision", "no-samples"}

    def test_the_first_rank_counts_every_socket_of_the_job(self):
        first, second = self.run_rank(0), self.run_rank(1)
        self.assertEqual((second["source"]["flops"], second["total"]["dram_bytes"]), ("pmu", None))
        self.assertIn("first rank on this node", " ".join(second["notes"]))
        job, codes = self.merge(second, first)
        self.assertClose(job["total"]["dram_bytes"], 2e9)
        self.assertClose(job["total"]["flops"], 2e8)
        self.assertEqual(codes, set())

    def test_a_busy_socket_outside_the_job_is_left_out(self):
        self.assertClose(self.run_rank(0, launcher_cpus=(0, 1))["total"]["dram_bytes"], 1e9)

    def test_a_first_rank_that_ends_early_widens_the_range(self):
        first, second = self.run_rank(0), self.run_rank(1)
        second["total"].update(seconds=10, seconds_range=[10, 10])
        job, codes = self.merge(first, second)
        self.assertEqual(codes, {"job-dram-cut-short"})
        self.assertClose(job["total"]["dram_bytes_range"][1], 4e9)

    def test_without_the_first_ranks_file_the_bytes_are_unknown(self):
        second = self.run_rank(1)
        second["job"]["size"] = 3
        job, codes = self.merge(second, {**second, "rank": 2})
        self.assertIsNone(job["total"]["dram_bytes"])
        self.assertIn("job-dram-missing", codes)

    def test_a_region_has_the_bytes_that_the_first_rank_saw_in_it(self):
        first, second = self.run_rank(0), self.run_rank(1)
        region = SAMPLE["regions"][0]
        uncounted = {**region, "dram_bytes": None, "dram_bytes_range": None}
        first["regions"], second["regions"] = [region], [uncounted, {**uncounted, "name": "elsewhere"}]
        merged = {part["name"]: part["dram_bytes"] for part in self.merge(first, second)[0]["regions"]}
        self.assertEqual(merged, {region["name"]: region["dram_bytes"], "elsewhere": None})


class Sockets(SimulatedTest):
    def test_each_sockets_traffic_counts_once(self):
        """Two ranks on each of two sockets, whose launcher names no first one. Each sees 4 GB on its own socket, and the other socket busy."""
        names = []
        for rank, cpu in enumerate((0, 1, 4, 5)):
            hardware = Hardware("spr", sockets=2)
            hardware.allowed = [cpu]
            hardware.files.update(BOTH_SOCKETS_GET_BUSY)
            self.install(hardware, phase({"fp64.0": 1e8, "dram_read": 1e9}, cpu),
                         phase({"dram_read": 3e9}, cpu ^ 1, foreign=True), phase({"dram_read": 4e9}, cpu ^ 4, foreign=True))
            self.env.update(slurm_task(rank))
            names.append(f"out.{rank}.json")
            self.rlprof("--backend", "pmu", "--machine", MACHINE, "--json", "out.%r.json",
                        "cp", self.root / "later", self.root / "proc/stat")

        def merge(*files):
            return load_json(self.rlprof("report", "--json", "-", *files).stdout)
        job = merge(*names)
        self.assertClose(job["total"]["dram_bytes"], 8e9)
        self.assertClose(job["total"]["flops"], 4e8)
        self.assertIn("outside the job", " ".join(job["notes"]))
        self.assertClose(merge(*names[:2])["total"]["dram_bytes"], 4e9)

        # Had the ranks themselves taken the sockets' CPU time, there would be no doubt.
        for name in names:
            result = load_json((self.dir / name).read_text())
            result["total"]["working_seconds"] = 2.5
            (self.dir / name).write_text(json.dumps(result))
        job = merge(*names)
        self.assertNotRegex(" ".join(job["notes"]), "doubtful|Other sockets")
        self.assertGreater(job["total"]["dram_bytes_range"][0], 6e9)
