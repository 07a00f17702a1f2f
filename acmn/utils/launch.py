"""What a launcher tells each of its processes. This imports no torch, so the command line can ask first."""

import os

# torchrun's, and then those of the MPIs that `accelerate launch --cpu` uses.
VARIABLES = (
    ("RANK", "WORLD_SIZE"),
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
)


def rank_and_size() -> tuple[int, int]:
    """Processes with no address to meet at, such as the tasks of a plain `srun`, each work alone."""
    for rank, size in VARIABLES if "MASTER_ADDR" in os.environ else ():
        if int(os.environ.get(size, 1)) > 1:
            return int(os.environ.get(rank, 0)), int(os.environ[size])
    return 0, 1
