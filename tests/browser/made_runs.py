"""Saved results with all that a page can show: causes, lines, calls, arrays, regions and a timeline."""
import json

from made_results import checksum, many_functions, part, save_result

MATRIX = "Eigen::Matrix<double, -1, -1, 0, -1, -1>"
ASSIGNMENT = (f"Eigen::internal::generic_dense_assignment_kernel<Eigen::internal::evaluator<{MATRIX} >, Eigen::CwiseBinaryOp<"
              f"Eigen::internal::scalar_sum_op<double, double>, {MATRIX} const, {MATRIX} const>, 0>")
STREAM = f"Eigen::internal::dense_assignment_loop<{ASSIGNMENT}, 3, 0>::run({ASSIGNMENT}&, {ASSIGNMENT} const&)"
PRODUCT = f"Eigen::internal::gebp_kernel<double, double, long, {MATRIX}, 12, 4>::operator()({MATRIX} const&, double const*)"
SEARCH = "LAMMPS_NS::NPairHalfBinAtomonlyNewtonTriclinicWithGhosts::build_all_neighbour_lists(LAMMPS_NS::NeighList*)"
SOURCE = ["// a secret that is in no hot line",
          "\tx += a * p; /* </code></script><img src=x onerror=alert(1)> &amp; */",
          "\tc = a * b + " + " + ".join(f"correction_{i}" for i in range(12)) + ";",
          "\tif (near(i, j)) list[n++] = j;",
          "\tbrief_and_private();"]


def with_cause(point, cause, saving, **evidence):
    seconds, side = point["seconds"], "memory" if cause == "bandwidth" else "core"
    return point | dict(bound="memory" if cause == "bandwidth" else "compute", causes=[dict(cause=cause, **evidence)],
                        model={"work_seconds": seconds, "replayed_seconds": seconds, f"perfect_{side}": saving,
                               "savings": {cause: saving}})


def placed(directory, points):
    return json.loads(save_result(directory / "points.json", points).read_text())["functions"]


def as_steps(points):
    return [point | dict(function=point["name"]) for point in points]


def save_three_phases(path):
    """2 s of streaming, 1 s of matrix products and 0.5 s of branches, each from a line of SOURCE."""
    source = path.with_name("simulation_of_coupled_fields.cpp")
    source.write_text("\n".join(SOURCE) + "\n")
    file = str(source)
    speeds = [(STREAM, 2, 2.5, 0.1), (PRODUCT, 1, 40, 20), (SEARCH, 0.5, 1, 3)]
    causes = [("bandwidth", 0.6), ("arithmetic", 0.4), ("branches", 0.5)]

    def explained(points):
        order = [name for name, *_ in speeds]
        return [with_cause(point, *causes[order.index(point["name"])], file=file, line=order.index(point["name"]) + 2,
                           level="dram") for point in points]

    loops = [part(None, 0.5, 2.5, 0.1, file=None, line=None, address=0x4000 + 64 * i) for i in range(3)]
    functions = [part(*speed, file="/usr/include/eigen3/Eigen/src/Core/products/GeneralBlockPanelKernel.h", line=1404,
                      loops=loops * (speed[0] == STREAM)) for speed in speeds]
    result = json.loads(save_result(path, functions, regions=[part("time step", 3, 15, 0.9, calls=40)]).read_text())
    result["functions"] = explained(result["functions"])
    result["total"] = with_cause(result["total"], "bandwidth", 1.2 / 3.5, level="dram")
    array = dict(name="pressure<2>", file=file, line=2)
    result["functions"][0]["arrays"] = [array | dict(share=1)]
    result["arrays"] = [array | dict(function="main", kind="allocated", size=8e8, dram_bytes=5e10, dram_write_bytes=1e10)]
    [brief] = placed(path.parent, [part("main", 0.02, 1, 1)])
    result["lines"] = [point | dict(function="main", kernel=point["name"], kernel_module="/opt/solver", file=file, line=i + 2,
                                    source_checksum=checksum(source)) for i, point in enumerate([*result["functions"], brief])]
    result["stacks"] = [dict(caller=None, name="main", seconds=0, flops=0, dram_bytes=0),
                        dict(caller=0, name="prepare", seconds=0, flops=0, dram_bytes=0),
                        dict(caller=1, name="allocate", seconds=0.02, flops=0, dram_bytes=0)]
    result["stacks"] += [dict(caller=0, **{key: function[key] for key in ("name", "seconds", "flops", "dram_bytes")})
                         for function in result["functions"]]
    steps = [part(name, 0.25, gflops, intensity) for name, seconds, gflops, intensity in speeds for _ in range(int(seconds * 4))]
    order = [name for name, *_ in speeds]
    result["timeline"] = sorted(as_steps(explained(placed(path.parent, steps))), key=lambda step: order.index(step["name"]))
    path.write_text(json.dumps(result))
    return path


def save_thousand(path):
    """1,000 functions with long names, each with a loop, a call and four causes, and 1,000 steps."""
    functions = many_functions(1000)
    for i, function in enumerate(functions):
        function.update(name=PRODUCT.replace("gebp_kernel", f"kernel_{i}"), loops=[dict(function, name=None, line=20 + i)])
    result = json.loads(save_result(path, functions).read_text())
    savings = dict(dependency=0.4, branches=0.3, instructions=0.2, latency=0.1)
    for function in result["functions"]:
        function.update(with_cause(function, "dependency", 0.4, file="src/solver.c", line=12))
        function["model"]["savings"] = savings
    result["timeline"] = as_steps(result["functions"])
    result["stacks"] = [dict(caller=None, **{key: function[key] for key in ("name", "seconds", "flops", "dram_bytes")})
                        for function in result["functions"]]
    path.write_text(json.dumps(result))
    return path
