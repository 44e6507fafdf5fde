"""What the driver reports of some GPUs."""

from typing import NamedTuple

from .xspace import Stats


class Preset(NamedTuple):
    name: str
    major: int
    minor: int
    cores: int
    mhz: int
    gb_per_second: int
    gib: int
    vendor: str = "Nvidia"

    def stats(self) -> Stats:
        return {
            "device_vendor": self.vendor,
            "gpu_device_name": self.name,
            "clock_rate": self.mhz * 1000,
            "core_count": self.cores,
            "memory_bandwidth": self.gb_per_second * 10**9,
            "memory_size": self.gib << 30,
            "compute_cap_major": self.major,
            "compute_cap_minor": self.minor,
        }


PRESETS = {
    "p100": Preset("Tesla P100-PCIE-16GB", 6, 0, 56, 1329, 732, 16),
    "v100": Preset("Tesla V100-SXM2-16GB", 7, 0, 80, 1530, 898, 16),
    "t4": Preset("Tesla T4", 7, 5, 40, 1590, 320, 15),
    "gtx1660": Preset("NVIDIA GeForce GTX 1660", 7, 5, 22, 1785, 192, 6),
    "a100": Preset("NVIDIA A100-SXM4-80GB", 8, 0, 108, 1410, 2039, 80),
    "a6000": Preset("NVIDIA RTX A6000", 8, 6, 84, 1800, 768, 48),
    "rtx3090": Preset("NVIDIA GeForce RTX 3090", 8, 6, 82, 1695, 936, 24),
    "l4": Preset("NVIDIA L4", 8, 9, 58, 2040, 300, 22),
    "l40s": Preset("NVIDIA L40S", 8, 9, 142, 2520, 864, 45),
    "h100": Preset("NVIDIA H100 80GB HBM3", 9, 0, 132, 1980, 3352, 80),
    "h200": Preset("NVIDIA H200", 9, 0, 132, 1980, 4814, 140),
    "b200": Preset("NVIDIA B200", 10, 0, 148, 1965, 7672, 179),
    "gb200": Preset("NVIDIA GB200", 10, 0, 152, 2062, 7928, 185),
    "rtx5090": Preset("NVIDIA GeForce RTX 5090", 12, 0, 170, 2407, 1792, 32),
    # ROCm reports half of the real bandwidth.
    "mi300x": Preset("gfx942", 9, 4, 304, 2100, 2662, 192, "AMD"),
}
