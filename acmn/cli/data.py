"""The command that downloads a public data set."""

from acmn.cli.arguments import Arguments, Commands
from acmn.public_data.catalogue import PUBLIC_SETS, folder_of


def add_commands(commands: Commands) -> None:
    """With its arguments."""
    command = commands.add("data", data)
    command.add_argument("name", choices=PUBLIC_SETS)


def data(arguments: Arguments) -> None:
    """Download a public data set from its makers, or carry on with that."""
    from acmn.public_data.download import download_set

    public = PUBLIC_SETS[arguments.name]
    folder = folder_of(arguments.name)
    print(f"Licence: {public.licence}")
    print(f"Cite: {public.citation}", flush=True)
    download_set(public.urls, folder)
    print(f"It is in {folder}")
    if public.presets:
        print(f"These presets find it there: {', '.join(public.presets)}")
