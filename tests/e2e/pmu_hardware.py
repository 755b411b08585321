"""Machines for rlprof-simulated: their sysfs files, and counters that behave as tests/data/pmu/encodings.csv says.

Nothing here reads events/, so a table that is wrong counts the wrong thing, as it would on a real CPU.
"""
import collections
import csv
import json
import re
from pathlib import Path

from support import MACHINE, RLPROF, ROOT, RlprofTest, load_json

SIMULATED = Path(RLPROF).parent / "tests/rlprof-simulated"
DATA = ROOT / "tests/data/pmu"
DEVICES = "/sys/bus/event_source/devices"
CACHES = {"l1": 8 << 10, "l2": 64 << 10, "l3": 1 << 20}
CHANNELS = 2

Fact = collections.namedtuple("Fact", "uarch purpose name pmu config config1 weight")


def read_facts():
    with open(DATA / "encodings.csv", newline="") as file:
        for row in csv.DictReader(file):
            config1 = re.search(r"config1=(\w+)", row["name"])
            yield Fact(row["uarch"], row["purpose"], row["name"], row["sysfs_pmu"], int(row["config_hex"], 16),
                       int(config1[1], 16) if config1 else 0, float(row["weight"]))


FACTS = list(read_facts())
# What the same sources give in prose or in tables that are not in the CSV file.
FACTS += [Fact(uarch, "l1_writeback", "L2_TRANS.L1D_WB", "cpu", config, 0, 64)
          for config, uarchs in ((0x10F0, "skl skx clx icl tgl rkl icx"), (0x1023, "spr emr gnr")) for uarch in uarchs.split()]
FACTS += [fact._replace(uarch="zen4") for fact in FACTS if (fact.uarch, fact.purpose) == ("zen3", "l2_fill")]
FACTS += [Fact(uarch, "dram_rw", "mc_reqs", "arm_cmn_N", node | 0xD << 16, 0, 64)
          for uarch, node in (("neoverse_n1", 0x5), ("neoverse_v1", 0x5), ("neoverse_n2", 0x5), ("graviton4", 0x200))]
# The umasks of Intel's event 0xC7 can be joined: here all those of single precision.
FACTS += [fact._replace(purpose="fp32_instructions", config=0xAAC7 if any((other.uarch, other.config) == (fact.uarch, 0x80C7) for other in FACTS) else 0x2AC7)
          for fact in FACTS if fact.name.startswith("FP_ARITH") and fact.config == 0x2C7]

# For each CPU: its IDs, the general counters of a thread (with SMT, if it has any), its widest vectors, and
# where the facts of its cores and its uncore stand if not under its own name.
Cpu = collections.namedtuple("Cpu", "ids counters widest cores", defaults=[None])


def intel(models, counters, widest, cores=None, steppings="0"):
    return Cpu([f"GenuineIntel-06-{model}-{step}" for model in models.split() for step in steppings], counters, widest, cores)


def amd(family, models, widest):
    return Cpu([f"AuthenticAMD-{family}-{model}-1" for model in models.split()], 6, widest)


CPUS = {
    "snb": intel("2A", 4, 256), "snb_ep": intel("2D", 4, 256), "ivb": intel("3A", 4, 256), "ivb_ep": intel("3E", 4, 256),
    "hsw": intel("3C 45 46", 4, 256), "hsw_ep": intel("3F", 4, 256),
    "bdw": intel("3D 47", 4, 256), "bdw_ep": intel("4F 56", 4, 256),
    "skl": intel("4E 5E 8E 9E A5 A6", 4, 256),
    "skx": intel("55", 4, 512, steppings="40"), "clx": intel("55", 4, 512, steppings="57B"),
    "icl": intel("7D 7E", 8, 512), "tgl": intel("8C 8D", 8, 512), "rkl": intel("A7", 8, 512), "icx": intel("6A 6C", 8, 512),
    "spr": intel("8F", 8, 512), "emr": intel("CF", 8, 512), "gnr": intel("AD AE", 8, 512), "srf": intel("AF", 8, 256),
    "adl": intel("97 9A B7 BA BF", 8, 256, ["adl_p", "adl_e"]), "mtl": intel("AA AC B5", 8, 256, ["mtl_p", "mtl_e"]),
    "lnl": intel("BD", 10, 256, ["lnl_p", "lnl_e"]), "arl": intel("C5 C6", 10, 256, ["arl_p", "arl_e", "arl_lpe"]),
    "ptl": intel("CC D5 E5", 10, 256, ["ptl_p", "ptl_e"]), "cwf": intel("DD", 8, 256),
    "zen1": amd("17", "01 08 2F", 256), "zen2": amd("17", "31 71 A0", 256), "zen3": amd("19", "01 21 50", 256),
    "zen4": amd("19", "11 18 61 A0", 512), "zen5": amd("1A", "02 11 44 60 70", 512),
    "neoverse_n1": Cpu(["Arm-41-D0C"], 6, 128), "neoverse_v1": Cpu(["Arm-41-D40"], 6, 256),
    "neoverse_n2": Cpu(["Arm-41-D49"], 6, 128), "a64fx": Cpu(["Arm-46-001"], 8, 512),
    "grace": Cpu(["Arm-41-D4F"], 6, 128, ["neoverse_v2"]), "graviton4": Cpu(["Arm-41-D4F"], 6, 128, ["neoverse_v2"]),
}

WIDTHS = (0, 128, 256, 512)
# The umask bits of Intel's event 0xC7, from the lowest: the arithmetic, and the flops of one count.
FP_ARITH_BITS = [(f"{precision}.{width}", max(width // bits, 1)) for width in WIDTHS for precision, bits in (("fp64", 64), ("fp32", 32))]
PRECISIONS = {"flop_dp": ["fp64"], "flop_sp": ["fp32"], "flop_hp": ["fp16"], "flop_total": ["fp64", "fp32"]}
ACTIVITIES = {"l1_fill": ["l2_read"], "l1_writeback": ["l2_write"], "l2_fill": ["l3_read"], "l2_writeback": ["l3_write"],
              "l2_evict": ["l3_write"], "core_llc_miss": ["dram_read"], "core_dram_read": ["dram_read"],
              "core_dram_write": ["dram_write"], "core_dram_prefetch": [], "dram_read": ["dram_read"],
              "dram_write": ["dram_write"], "dram_rw": ["dram_read", "dram_write"]}


def flop_gains(fact):
    if fact.name.startswith("FP_ARITH"):
        return {kind: 1 / flops for bit, (kind, flops) in enumerate(FP_ARITH_BITS) if fact.config >> 8 + bit & 1}
    widths = {"SCALAR": [0], "SSE_PACKED": [128], "FP_256": [256], "P_PACKED": [128, 256, 512],
              "FIXED_OPS": [0, 128], "SCALE_OPS": [256, 512], "": WIDTHS}
    seen = next(value for word, value in widths.items() if word in fact.name)
    return {f"{precision}.{width}": 1 / fact.weight for precision in PRECISIONS[fact.purpose] for width in seen}


def byte_gains(fact, siblings, instances):
    """Events that add up to one quantity see equal parts of it, except that the first sees nine tenths of a core's reads."""
    share = 1 / len(siblings) / instances
    if fact.uarch == "a64fx" and len(siblings) > 1:
        share = 1.2 if fact.weight > 0 else 0.1
    elif fact.purpose == "core_dram_read" and len(siblings) > 1:
        share = 0.9 if fact == siblings[0] else 0.1 / (len(siblings) - 1)
    return {activity: share / abs(fact.weight) for activity in ACTIVITIES[fact.purpose.removesuffix("_alt")]}


def behaviour(fact, facts, instances):
    if fact.purpose in (*PRECISIONS, "fp32_instructions"):
        return {"gains": flop_gains(fact), "counters": 2 if fact.uarch.startswith("zen") else 1}
    siblings = [other for other in facts if other.purpose == fact.purpose]
    low_only = fact.uarch in ("icl", "tgl", "rkl", "icx", "spr", "emr", "gnr", "adl_p", "mtl_p") and fact.purpose != "core_llc_miss"
    return {"gains": byte_gains(fact, siblings, instances), "counters": 1, "offcore_registers": int(fact.config1 != 0),
            "low_counters": int(low_only and fact.pmu.startswith("cpu"))}


def formats(uarch, pmu):
    if pmu == "amd_df":
        old = uarch in ("zen1", "zen2", "zen3")
        return {"event": "0-7,32-35,59-60", "umask": "8-15"} if old else {"event": "0-7,32-37", "umask": "8-15,24-27"}
    return {"amd_umc_N": {"event": "0-7", "rdwrmask": "8-9"}, "arm_cmn_N": {"type": "0-15", "eventid": "16-26"}}.get(pmu, {})


class Hardware:
    """Four CPUs to a socket. On a hybrid, each kind of core has one CPU, numbered from 0."""

    def __init__(self, uarch, sockets=1, smt=True, watchdog=True, uncore=True):
        cpu = CPUS[uarch]
        cores = cpu.cores or [uarch]
        self.pmus = {}
        self.allowed = list(range(len(cores) if len(cores) > 1 else 4 * sockets))
        self.settings = {"widths": [width for width in WIDTHS if width <= cpu.widest], "caches": CACHES, "cpus_per_socket": 4}
        self.files = {"/cpu_id": cpu.ids[0], "/sys/devices/system/cpu/smt/active": int(smt),
                      "/proc/sys/kernel/nmi_watchdog": int(watchdog), "/proc/sys/kernel/perf_event_paranoid": 0,
                      "/proc/sys/kernel/random/boot_id": "first", "/proc/self/status": "Seccomp:\t0"}
        if cpu.ids[0].startswith("Arm"):
            self.files["/proc/sys/abi/sve_default_vector_length"] = cpu.widest // 8
        for number in range(4 * sockets):
            self.describe_cpu(number)
        for number, core in enumerate(cores):
            facts = [fact for fact in FACTS if fact.uarch == core and not fact.purpose.startswith("dram")]
            counters = 8 if number or (cpu.counters == 4 and not smt) else cpu.counters
            name = facts[0].pmu.replace("*", "_0")
            pmu = self.add_pmu(name, facts, counters=counters, held=int(watchdog and uarch.startswith("zen")))
            if len(cores) > 1:
                pmu["cpus"] = [number]
                self.files[f"{DEVICES}/{name}/cpus"] = number
            if uarch.startswith("bdw"):
                pmu["dead_from"] = 4
        if uncore:
            self.add_uncore(uarch, sockets)

    def describe_cpu(self, number):
        directory = f"/sys/devices/system/cpu/cpu{number}"
        self.files[f"{directory}/topology/core_siblings_list"] = f"{number // 4 * 4}-{number // 4 * 4 + 3}"
        for index, (level, size) in enumerate([(1, CACHES["l1"]), (1, 32 << 10), (2, CACHES["l2"]), (3, CACHES["l3"])]):
            self.files[f"{directory}/cache/index{index}/level"] = level
            self.files[f"{directory}/cache/index{index}/size"] = f"{size >> 10}K"

    def add_pmu(self, name, facts, instances=1, **settings):
        events = {f"{fact.config:#x}/{fact.config1}": behaviour(fact, facts, instances) for fact in facts}
        self.pmus[name] = {"type": len(self.pmus) + 4, "events": events, **settings}
        self.files[f"{DEVICES}/{name}/type"] = self.pmus[name]["type"]
        return self.pmus[name]

    def add_uncore(self, uarch, sockets):
        facts = [fact for fact in FACTS if fact.uarch == uarch and fact.purpose.startswith("dram")]
        for pattern in sorted({fact.pmu for fact in facts}):
            names = [pattern[:-1] + str(n) for n in range(CHANNELS)] if pattern.endswith("_N") else [pattern]
            counters = 16 if pattern == "amd_df" and uarch in ("zen4", "zen5") else 4
            for name in names:
                self.add_pmu(name, [fact for fact in facts if fact.pmu == pattern], len(names), uncore=True, counters=counters)
                self.files[f"{DEVICES}/{name}/cpumask"] = ",".join(str(4 * socket) for socket in range(sockets))
                for field, bits in formats(uarch, pattern).items():
                    self.files[f"{DEVICES}/{name}/format/{field}"] = f"config:{bits}"

    def remove_pmus(self, prefix):
        self.files = {path: text for path, text in self.files.items() if not path.startswith(f"{DEVICES}/{prefix}")}

    def distort(self, prefix, factor, activity=""):
        """Makes the events of some PMUs count too much or too little of the activities that begin with `activity`."""
        for name, pmu in self.pmus.items():
            for event in pmu["events"].values() if name.startswith(prefix) else []:
                event["gains"] = {kind: gain * (factor if kind.startswith(activity) else 1) for kind, gain in event["gains"].items()}


def write_files(root, files):
    for path, text in files.items():
        file = root / path.lstrip("/")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{text}\n")


def phase(work, cpu=0, share=1.0, **more):
    return {"work": work, "cpu": cpu, "share": share, **more}


class SimulatedTest(RlprofTest):
    def install(self, hardware, *phases, **settings):
        """Makes later commands run on this hardware. The program is credited with the work of the phases."""
        self.roots = getattr(self, "roots", 0) + 1
        self.root = self.dir / f"root{self.roots}"
        write_files(self.root, hardware.files)
        description = {"allowed": hardware.allowed, "phases": phases, **hardware.settings, **settings,
                       "pmus": {pmu["type"]: pmu for pmu in hardware.pmus.values()}}
        (self.root / "simulation.json").write_text(json.dumps(description))
        self.env.update(RLPROF_SYSROOT=str(self.root), RLPROF_SIMULATION=str(self.root / "simulation.json"),
                        XDG_CACHE_HOME=str(self.root / "cache"))

    def rlprof(self, *arguments, **options):
        return self.execute(SIMULATED, *arguments, **options)

    def doctor(self, *arguments):
        done = self.rlprof("doctor", "--json", "-", *arguments)
        self.assertIn(done.returncode, (0, 1), done.stderr)
        return load_json(done.stdout)

    def count(self, *arguments, program=("sleep", "0.02"), **options):
        """Returns the report, with its lines joined, and the result of a run under the PMU."""
        done, result = self.profile("--verbose", "--backend", "pmu", *arguments, *program, **options)
        self.assertEqual(done.returncode, 0, done.stderr)
        return " ".join(done.stderr.split()), result

    def refusal(self):
        done = self.rlprof("--backend", "pmu", "--machine", MACHINE, "touch", "ran")
        self.assertEqual(done.returncode, 125, done.stderr)
        self.assertIn("PMU", done.stderr)
        self.assertFalse((self.dir / "ran").exists())
        return done.stderr

    def assertClose(self, actual, expected, tolerance=1e-6):
        self.assertAlmostEqual(actual / expected, 1, delta=tolerance, msg=f"{actual} is not {expected}")
