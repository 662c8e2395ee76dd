"""`map`: the 3D map, from recorded frames."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from config.faults import UsageFault

from .. import invocation, progress

app = typer.Typer(help="Build a 3D map from recorded frames.", no_args_is_help=True)

VOXEL_METRES = (0.002, 10)
RANGE_METRES = (0.1, 1000)


@app.command()
def build(
    ctx: typer.Context,
    folder: Annotated[Path, typer.Argument(help="It holds camera.json, 1-depth.png, 1-color.png and so on.")],
    voxel: Annotated[float, typer.Option(metavar="M", help="The side of a voxel, in metres.")] = 0.05,
    stride: Annotated[int, typer.Option(metavar="N", min=1, max=8192, help="Take every Nth pixel.")] = 1,
    max_range: Annotated[float, typer.Option(metavar="M", help="Leave out points farther than this.")] = 6,
    out: Annotated[Path | None, typer.Option(metavar="FILE.ply", help="Save the occupied voxels.")] = None,
    keep: Annotated[
        bool, typer.Option("--keep", help="Show it in the panel, in the live map's place.")
    ] = False,
    as_json: invocation.AsJson = False,
) -> None:
    """Fuse RGB-D frames, at their poses where given."""
    for name, value, (least, most) in (
        ("--voxel", voxel, VOXEL_METRES),
        ("--max-range", max_range, RANGE_METRES),
    ):
        if not least <= value <= most:
            raise UsageFault(f"{name} cannot be {value:g}", f"give metres, from {least} to {most}")
    if out and (out.suffix.lower() != ".ply" or out.is_dir() or not out.parent.is_dir()):
        raise UsageFault(f"The map cannot be saved as {out}", "name a .ply file in a folder that exists")
    data_dir = invocation.settings(ctx).data_dir if keep else None
    with progress.working("Fusing the frames"):
        from .. import map_building

        built = map_building.build(folder, voxel, stride, max_range)
        if out:
            built.export(out)
        if data_dir:
            built.keep(data_dir)
    if as_json:
        invocation.print_json(built.report())
    else:
        print(built)
