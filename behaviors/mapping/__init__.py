"""The Map branch: depth from each camera, fused into one coloured grid of the room."""
