"""The host's part of an OpStats, as plain values that can be compared with XProf's."""

from typing import Any

from xprof.protobuf import steps_db_pb2


def steps(stats: Any) -> list[dict[str, Any]]:
    """A row for each step and host. `parts` has XProf's numbers for the kinds of time."""
    rows = []
    for step in stats.step_db.step_sequence:
        for core, info in sorted(step.step_info_per_core.items()):
            parts = steps_db_pb2.GenericStepBreakdown.FromString(info.step_breakdown.value).type_ps
            rows.append(
                {
                    "number": step.step_num,
                    "core": core,
                    "label": (info.step_num, info.step_name, info.step_breakdown.type_url),
                    "start_ps": info.begin_ps,
                    "duration_ps": info.duration_ps,
                    "parts": {kind: time for kind, time in parts.items() if time},
                }
            )
    return rows


def host_side(stats: Any) -> dict[str, Any]:
    host = stats.host_op_metrics_db
    return {
        "ops": {
            (op.hlo_module_id, op.name): (
                op.category,
                op.occurrences,
                op.time_ps,
                op.self_time_ps,
                op.is_eager,
            )
            for op in host.metrics_db
        },
        "time": (host.total_time_ps, host.total_op_time_ps),
        "functions": {
            name: (
                {mode: (calls.count, calls.self_time_ps) for mode, calls in function.metrics.items()},
                function.total_tracing_count,
                function.compiler,
                round(function.expensive_call_percent, 6),
            )
            for name, function in stats.tf_function_db.tf_functions.items()
        },
        "steps": steps(stats),
        "disjoint": stats.step_db.empty_intersect,
        "cores": {core: details.hostname for core, details in stats.core_id_to_details.items()},
    }
