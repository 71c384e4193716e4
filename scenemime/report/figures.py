"""How the metrics are called and written, in the terminal and in the report."""

from typing import Any

METRICS = {
    "clips": "Clips",
    "success": "Success",
    "mpjpe_global_mm": "Global MPJPE, mm",
    "mpjpe_local_mm": "Root-relative MPJPE, mm",
    "velocity_error_mm": "Velocity error, mm/frame",
    "acceleration_error_mm": "Acceleration error, mm/frame^2",
    "penetration_mm": "Penetration, mm",
    "peak_penetration_mm": "Peak penetration, mm",
    "foot_slide_mm": "Foot slide, mm/frame",
    "peak_torque_nm": "Peak torque, N m",
}


def format_metric(figures: dict[str, Any], name: str) -> str:
    """One figure as text, or a dash if there is none."""
    if name not in figures:
        return "-"
    return format(figures[name], {"clips": "d", "success": ".1%", "peak_torque_nm": ".0f"}.get(name, ".1f"))
