"""Where the work is done, if not on this computer. It changes no number."""

from pydantic import Field

from hepatomics.study.settings import Settings


class Slurm(Settings):
    jobs: int = Field(4, ge=1, le=10_000, description="How many SLURM jobs to submit.")
    cores: int = Field(4, ge=1, le=1024, description="Cores in each job. Each core takes one case at a time.")
    memory: str = Field("16GB", pattern=r"^\d+ ?[MGT]i?B$", description="Memory for each job.")
    time: str = Field("02:00:00", pattern=r"^(\d+-)?\d+(:\d\d){0,2}$", description="Each job's time limit.")
    # These go into a shell script, so they are held to plain words.
    partition: str | None = Field(None, pattern=r"^[\w.,-]+$", description="The partition, or queue.")
    account: str | None = Field(None, pattern=r"^[\w.-]+$", description="The account to charge.")
    interface: str | None = Field(None, pattern=r"^[\w.-]+$", description="The nodes' network, such as ib0.")
