"""The chart in docs/performance.md."""

from matplotlib.figure import Figure

from .functions import ROWS

_CONTENDERS = {
    "jit": ("onnx_array.jit", "#1f5fbf", "o"),
    "ndonnx": ("ndonnx's model in onnxruntime", "#d97a00", "s"),
    "jax": ("jax.jit", "#808080", "x"),
}


def draw(results, path):
    figure = Figure(figsize=(9, 7), layout="constrained")
    counts = [len(results[section]) for section in ("tuned", "untuned")]
    grid = figure.subplots(2, 2, sharex=True, sharey="row", height_ratios=counts)
    for section, row in zip(("tuned", "untuned"), grid, strict=True):
        for dtype, axes in zip(("float32", "float64"), row, strict=True):
            chosen = {
                k.split(",")[0]: t[ROWS[-1]] for k, t in results[section].items() if dtype in k
            }
            for key, (label, color, marker) in _CONTENDERS.items():
                speeds = [times["numpy"] / times[key] for times in chosen.values()]
                axes.plot(speeds, list(chosen), marker, color=color, label=label, markersize=5)
            axes.set_xscale("log", base=2)
            axes.xaxis.set_major_formatter("{x:g}")
            axes.set_ylim(len(chosen) - 0.5, -0.5)
            axes.set_title(f"{section}, {dtype}", fontsize=10)
            axes.axvline(1, color="black", linewidth=0.8)
            axes.grid(color="#e5e5e5")
    figure.supxlabel(f"Speed relative to NumPy on {ROWS[-1]:,} rows", fontsize=10)
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    figure.savefig(path, dpi=100)
